#include "config/checks.hpp"

#include <fmt/format.h>

#include "config/setting.hpp"

namespace weir::config {
namespace {

constexpr std::size_t shortest_safe_secret = 16;

// "`fleet.beat` (weir.toml:3)"
std::string cite(const Loaded& loaded, const std::string& key) {
  const auto origin = loaded.origins.find(key);
  return fmt::format("`{}` ({})", key, origin == loaded.origins.end() ? "the default" : origin->second);
}

void refuse_contradictions(const Loaded& loaded) {
  const Settings& settings = loaded.settings;
  if (!settings.auth.jwks.empty() && (settings.auth.issuer.empty() || settings.auth.audience.empty())) {
    throw Error{cite(loaded, "auth.jwks") +
                " needs `auth.issuer` and `auth.audience`, or tokens meant for other services would pass"};
  }
  if (settings.store.cert_file.empty() != settings.store.key_file.empty()) {
    throw Error{fmt::format("{} and {} must be given together", cite(loaded, "store.cert_file"),
                            cite(loaded, "store.key_file"))};
  }
  if (settings.fleet.lease <= settings.fleet.beat) {
    throw Error{
        fmt::format("{} must be longer than {}", cite(loaded, "fleet.lease"), cite(loaded, "fleet.beat"))};
  }
}

void warn_of_weak_secrets(Loaded& loaded) {
  std::map<std::string, std::string> first_use;
  for (const Setting& setting : declared_settings()) {
    if (!setting.is(secret)) continue;
    for (const std::string& value : setting.field->read(loaded.settings)) {
      if (value.size() < shortest_safe_secret) {
        loaded.warnings.push_back(cite(loaded, setting.key) +
                                  " is short enough to guess; make one with `openssl rand -hex 32`");
      }
      if (const auto [use, is_new] = first_use.emplace(value, setting.key); use->second != setting.key) {
        loaded.warnings.push_back(fmt::format("{} is the same as {}, so whoever has one has both",
                                              cite(loaded, setting.key), cite(loaded, use->second)));
      }
    }
  }
}

void warn_of_crossed_thresholds(Loaded& loaded) {
  const auto ordered = [&](std::string_view measure, auto busy, auto overloaded) {
    if (busy <= overloaded) return;
    loaded.warnings.push_back(fmt::format("{} is above {}, so this measure skips `busy`",
                                          cite(loaded, fmt::format("load.{}_busy", measure)),
                                          cite(loaded, fmt::format("load.{}_overloaded", measure))));
  };
  const LoadSettings& load = loaded.settings.load;
  ordered("loop_delay", load.loop_delay_busy, load.loop_delay_overloaded);
  ordered("delivery_lag", load.delivery_lag_busy, load.delivery_lag_overloaded);
  ordered("store_latency", load.store_latency_busy, load.store_latency_overloaded);
  ordered("write_queue", load.write_queue_busy, load.write_queue_overloaded);
  ordered("memory", load.memory_busy, load.memory_overloaded);
  ordered("descriptors", load.descriptors_busy, load.descriptors_overloaded);
}

}  // namespace

void check_together(Loaded& loaded) {
  refuse_contradictions(loaded);
  warn_of_weak_secrets(loaded);
  warn_of_crossed_thresholds(loaded);
}

}  // namespace weir::config
