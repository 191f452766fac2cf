// What a replica tells of itself at /metrics and /v1/stats.
#include "platform/base/version.hpp"
#include "platform/log/log.hpp"
#include "platform/net/tls_certificate.hpp"
#include "server/config/compare.hpp"
#include "server/jobs/job_metrics.hpp"
#include "server/replica.hpp"
#include "server/stats/scrape.hpp"

namespace weir {
namespace {

void expose_advice(metrics::Exposition& out, const Advice& advice, JobMetrics& job_metrics) {
  out.gauge("weir_desired_replicas", "What /v1/scale advises. One replica reports for the fleet.")
      .add(advice.replicas.desired);
  std::map<std::string_view, std::int64_t> workers;
  for (const auto& [label, type] : job_metrics.by_type.all()) workers[label] = 0;
  for (const auto& [type, wanted] : advice.workers)
    workers[job_metrics.by_type.label_for(type)] += wanted.desired;
  out.gauge("weir_desired_workers", "The same for workers, counted as running one job each.");
  for (const auto& [type, desired] : workers) out.add({{"type", type}}, desired);
}

QueueReading reading_of(std::string name, auto depth, auto ceiling) {
  return {std::move(name), static_cast<std::int64_t>(depth), ceiling};
}

}  // namespace

std::vector<QueueReading> Replica::queues() const {
  const auto settings = settings_.get();
  const StorePressure store = store_->pressure();
  const net::HttpServer::Stats server = server_->stats();
  return {reading_of("store", store.queued, store.capacity),
          reading_of("connections", server.connections, max_connections_),
          reading_of("streams", streams_.open(), streams_.ceiling(*settings)),
          reading_of("request_bytes", server.body_bytes, settings->net.body_memory),
          reading_of("reply_bytes", server.unsent_bytes, settings->net.reply_memory),
          reading_of("waiting_polls", streams_.polls.count(), settings->limits.waiting_polls),
          reading_of("waiting_claims", services_.waiting_claims.count(), settings->limits.waiting_claims),
          reading_of("mcp_calls", mcp_.calls.count(), settings->limits.mcp_calls),
          reading_of("mcp_listeners", mcp_.listeners.count(), settings->limits.mcp_calls),
          reading_of("mcp_relayed", mcp_.relayed.count(), settings->limits.mcp_calls),
          reading_of("webhooks", webhooks_.in_flight(), settings->webhook.concurrency),
          reading_of("log_bytes", log::queued_bytes(), log::max_queued_bytes)};
}

StatsSnapshot Replica::snapshot() const {
  const auto settings = settings_.get();
  const LoadStatus load = load_.status();
  const bool waiting = readiness_.standing_by && !condition_.draining();
  return {.id = roster_.id(),
          .name = settings->fleet.name,
          .version = version,
          .phase = std::string{waiting ? "standby" : phases[condition_.phase()]},
          .cause = std::string{load.cause == LoadCause::none ? "" : load_causes[load.cause]},
          .level = load.level,
          .streams = streams_.open(),
          .blocked = metrics_.streams.blocked,
          .memory_bytes = static_cast<std::int64_t>(load.readings.memory_bytes),
          .stream_ceiling = streams_.ceiling(*settings),
          .loop_delay = load.readings.loop_delay,
          .store_latency = load.readings.store_latency,
          .queues = queues()};
}

std::string Replica::stats() const {
  FleetView fleet = monitor_.view();
  fleet.store_up = fleet.store_up && health_.healthy();
  return stats_json(fleet);
}

std::string Replica::scrape() {
  const auto settings = settings_.get();
  metrics::Exposition out;
  out.gauge("weir_build_info", "The version, and a hash of the settings that replicas should share.")
      .add({{"version", version}, {"settings", config::fingerprint(*settings)}}, 1);
  out.gauge("weir_ready", "1 while /readyz answers 200.").add(readiness_.obstacle() ? 0 : 1);
  out.gauge("weir_streams_active", "Open streams.").add(streams_.open());
  expose_counts(out, metrics_);
  jobs_.tracer.expose(out);
  expose_load(out, load_, settings->load);
  expose_store(out, *store_, health_.healthy());
  out.gauge("weir_store_replica_missing",
            "1 while the store lacks a standby or replica that writes must wait for.")
      .add(health_.lacks_replica() ? 1 : 0);
  expose_network(out, server_->stats());
  out.gauge("weir_tls_certificate_expiry_timestamp_seconds", "When the certificate in use expires.");
  if (const auto& certificate = settings->tls.certificate)
    out.add(std::chrono::floor<std::chrono::seconds>(certificate->expires()).time_since_epoch().count());

  std::vector<QueueReading> all_queues = queues();
  if (monitor_.is_reporter()) {
    const FleetView fleet = monitor_.view();
    expose_job_counts(out, fleet, metrics_.jobs);
    unserved_types_.expose(out);
    if (const auto advice = scaling_.advice()) expose_advice(out, *advice, metrics_.jobs);
    std::ranges::copy(fleet.shared_queues, std::back_inserter(all_queues));
  }
  expose_queues(out, all_queues);
  return out.finish();
}

}  // namespace weir
