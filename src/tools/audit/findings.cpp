#include "tools/audit/findings.hpp"

#include <algorithm>

namespace weir::audit {

std::string_view remedy(Fault fault) {
  switch (fault) {
    case Fault::unavailable:
      return "Check the address, and the replicas' /readyz and logs. Then audit again: this hides other "
             "faults.";
    case Fault::stale:
      return "Give every replica the same store.url, and the same store.schema (PostgreSQL) or store.prefix "
             "(Redis). Let no proxy cache Weir's answers.";
    case Fault::sticky:
      return "Turn off cookie and source-address affinity, and balance in turn. If this is one replica's own "
             "address, name the others too.";
    case Fault::secrets:
      return "Give every replica the same keys and auth.token_secret. To rotate one, list the old and the "
             "new "
             "on all replicas first.";
    case Fault::settings: return "Run one version with one set of settings, or finish the rollout.";
    case Fault::buffering:
      return "Turn off response buffering and compression for text/event-stream (nginx: proxy_buffering "
             "off).";
    case Fault::idle_cut:
      return "Raise the proxy's idle timeout (HAProxy: timeout server and timeout client; nginx: "
             "proxy_read_timeout), or lower streams.keepalive beneath it.";
  }
  return "";
}

void Findings::add(Finding finding) {
  const auto same = [&](const Finding& old) {
    return old.fault == finding.fault && old.where == finding.where;
  };
  if (std::ranges::none_of(all_, same)) all_.push_back(std::move(finding));
}

}  // namespace weir::audit
