#include "harness/scenario.hpp"

#include <fmt/core.h>

#include "platform/base/json.hpp"

namespace weir::simulator {

// The times are short, so that leases, retention and the age of streams all run out within a run.
Scenario::Scenario(Dice& dice)
    : replicas{dice.between(2, 3)},
      workers{dice.between(2, 3)},
      lease{dice.one_of({1500ms, 3000ms})},
      submit_gap{dice.one_of({400ms, 1000ms})},
      exports_traces{dice.chance(0.3)},
      stream_buffer{dice.one_of({4096, 65536})},
      settings{"server.threads=1",         "store.url=redis://unused",
               "net.max_connections=1000", "auth.token_secret=" + std::string(32, 's'),
               "drain.delay=500ms",        "drain.timeout=10s",
               "fleet.lease=4s",           "load.calm=2s",
               "streams.keepalive=2s",     "streams.max_age=20s",
               "streams.stall_timeout=5s", "streams.poll_interval=500ms",
               "webhook.timeout=2s",       "webhook.backoff=200ms"} {
  rules.keep_ended = dice.one_of({3s, 12s});
  rules.keep_dead = rules.keep_ended + 4s;
  settings.insert(
      settings.end(),
      {fmt::format("auth.admin_key={}", admin_key), fmt::format("load.memory_limit={}", memory_limit),
       fmt::format("mcp.reply_within={}ms", to_ms(model::Rules::mcp_reply_within)),
       fmt::format("files.upload_ttl={}ms", to_ms(upload_ttl)),
       fmt::format("retention.jobs={}ms", to_ms(rules.keep_ended)),
       fmt::format("retention.dead={}ms", to_ms(rules.keep_dead)),
       fmt::format("webhook.concurrency={}", dice.one_of({2, 16}))});
  choose_limits(dice);
  choose_types(dice);
}

void Scenario::choose_limits(Dice& dice) {
  rules.running_per_user = dice.one_of({2, 5});
  rules.running_per_tenant = dice.one_of({3, 8});
  rules.pending_per_user = dice.one_of({3, 20});
  const auto limit = [&](std::string_view name, std::int64_t value, std::string_view unit = "") {
    settings.push_back(fmt::format("limits.{}={}{}", name, value, unit));
  };
  limit("running_jobs_per_user", rules.running_per_user);
  limit("running_jobs_per_tenant", rules.running_per_tenant);
  limit("pending_jobs_per_user", rules.pending_per_user);
  limit("streams_per_user", streams_per_user);
  limit("stream_buffer", stream_buffer);
  if (dice.chance(0.3)) limit("pending_jobs", 16);
  if (dice.chance(0.3)) limit("job_events_per_second", 8, "/s");
  if (dice.chance(0.2)) limit("requests_per_user", 10, "/s");
  if (dice.chance(0.2)) limit("job_bytes", 100'000);
  if (dice.chance(0.2)) limit("children_bytes", 10'000);
  if (dice.chance(0.2)) limit("streams_per_replica", 8);
  if (dice.chance(0.2)) owner_bytes = dice.one_of({50'000, 400'000});
  if (dice.chance(0.2)) limit("waiting_polls", 2);
  if (dice.chance(0.2)) limit("mcp_calls", 1);
  if (dice.chance(0.2)) limit("file_bytes_per_user", 25'000);
  if (dice.chance(0.2)) limit("uploads_per_user", 2);
}

void Scenario::choose_types(Dice& dice) {
  const auto declare = [&](const std::string& name, model::Rules::Type type, json::Writer more = {}) {
    more.add("public", true).add("lease_ms", to_ms(lease)).add("attempts", type.attempts);
    more.add("backoff", json::Raw{R"({"first_ms":100,"max_ms":1000,"factor":2})"});
    more.add("on_full", dice.one_of({"reject", "shed", "defer"}));
    more.add_if("concurrency", type.concurrency).add_if("concurrency_per_key", type.concurrency_per_key);
    more.add_if("max_active_per_user", type.max_active_per_user);
    if (type.rate_starts)
      more.add("rate",
               json::Writer{}.add("starts", *type.rate_starts).add("per_ms", to_ms(type.rate_period)));
    definitions[name] = more.finish();
    rules.types[name] = type;
  };
  const json::Raw schema{R"({"type":"object","properties":{"steps":{"type":"integer"}}})"};
  declare(changing_type, {.attempts = 4},
          json::Writer{}.add("pace", dice.one_of({"none", "reader"})).add("input_schema", schema));
  declare("once", {.attempts = 1});
  declare("timed", {}, json::Writer{}.add(dice.one_of({"timeout_ms", "silence_timeout_ms"}), 2000));
  declare("scarce", {.concurrency = dice.between(1, 2), .max_active_per_user = 2});
  declare("rated", {.rate_starts = 2, .rate_period = 2s});
  declare("keyed", {.concurrency_per_key = dice.between(1, 2)});
  // No worker loop claims this one: see clients/direct_worker.hpp.
  declare("direct", {},
          json::Writer{}.add("pending_timeout_ms", 6000).add("timeout_ms", dice.one_of({2000, 60'000})));
}

}  // namespace weir::simulator
