#include "server/admission/request_rates.hpp"

#include <fmt/format.h>

#include "rules/budget.hpp"

namespace weir {
namespace {

Task<> charge_rate(Store& store, std::string_view kind, std::string name, double per_second) {
  const std::string rate = join_key(kind, name);
  const Charge cost = request_charge(per_second);
  const Time asked = store.now();
  Verdict verdict = co_await store.charge_rate(rate, cost, asked);
  // Later requests may have overtaken this one, which then looks too early by a time that has since passed.
  if (!verdict.admitted && asked + verdict.wait <= store.now())
    verdict = co_await store.charge_rate(rate, cost, store.now());
  if (verdict.admitted) co_return;
  co_await FailWith{
      refuse({.limit = fmt::format("limits.requests_per_{}", kind),
              .detail = fmt::format("this {} is making more than {} requests a second", kind, per_second),
              .hint = "Too many requests are coming at once. Wait a moment, then try again.",
              .retry_after = verdict.wait})};
}

}  // namespace

// One after another, narrowest first, so that a user's refused flood does not use up what others share.
Task<> charge_request(Store& store, const Settings& settings, const User& user, const std::string& ip) {
  const Limits& limits = settings.limits_for(user.tenant);
  if (!user.name.empty() && limits.requests_per_user) {
    co_await forward_errors(charge_rate(store, "user", user.key(), *limits.requests_per_user));
  }
  if (!ip.empty() && limits.requests_per_ip) {
    co_await forward_errors(charge_rate(store, "ip", ip, *limits.requests_per_ip));
  }
  if (!user.tenant.empty() && limits.requests_per_tenant) {
    co_await forward_errors(charge_rate(store, "tenant", user.tenant, *limits.requests_per_tenant));
  }
}

}  // namespace weir
