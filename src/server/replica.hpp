#pragma once

#include "platform/runtime/background.hpp"
#include "server/admission/load_monitor.hpp"
#include "server/fleet/readiness.hpp"
#include "server/fleet/scaling.hpp"
#include "server/fleet/warm_pool.hpp"
#include "server/fleet/work_meter.hpp"
#include "server/jobs/housekeeper.hpp"
#include "server/jobs/waker.hpp"
#include "server/listening.hpp"
#include "server/mcp/endpoint.hpp"
#include "server/operations/runner.hpp"
#include "server/rest/router.hpp"
#include "server/schedules/scheduler.hpp"
#include "server/stats/monitor.hpp"
#include "server/stats/unserved_types.hpp"

namespace weir {

// One running server: its loops, its parts, and the wiring between them. It shares nothing with another in
// the same process. Once started, it may be destroyed only after drain().
class Replica {
 public:
  // Binds the port. It lives in the world of `home`, which must be the current loop, and the one that runs
  // start() and drain(). Without a file store it keeps no files.
  Replica(Loop& home, Settings settings, std::unique_ptr<Store> store, std::unique_ptr<FileStore> file_store);
  Replica(const Replica&) = delete;

  // Joins the warm pool: it will be ready only while the fleet needs it. Only before start().
  void stand_by();
  // Only before start().
  Task<> export_traces(otlp::Options options) { return jobs_.tracer.start(std::move(options)); }
  // Returns once requests are being answered. If the store is not there yet, readiness waits for it.
  // Should it then turn out to be one that cannot be used, `give_up` is told why.
  Task<> start(std::function<void(std::string_view cause)> give_up);
  // Returns when none of its tasks is left. The caller keeps to `drain.timeout`.
  Task<> drain();

  [[nodiscard]] std::string address() const { return server_->address(); }
  LiveSettings& settings() { return settings_; }

 private:
  [[nodiscard]] std::vector<Loop*> start_loops(Loop& home);
  [[nodiscard]] Listener store_listener();
  void on_broadcast(std::string_view message);
  [[nodiscard]] LoadMonitor::Sources load_sources();
  Task<std::size_t> count_ready(std::vector<std::string> types, std::size_t limit);
  Task<bool> try_to_open_store();
  Task<> wait_for_store(std::function<void(std::string_view)> give_up);
  Task<> go_into_service();
  Task<> drop_tails_now_and_then();
  Task<> handle(net::Exchange& exchange);

  [[nodiscard]] Heartbeat heartbeat();
  Task<> beat();
  Task<> keep_beating();
  void step_in();
  Task<> step_back();
  void send_streams_away(Duration time_left);

  [[nodiscard]] std::vector<QueueReading> queues() const;
  [[nodiscard]] StatsSnapshot snapshot() const;
  [[nodiscard]] std::string stats() const;
  [[nodiscard]] std::string scrape();

  LiveSettings settings_;
  std::size_t max_connections_;
  std::vector<std::unique_ptr<Loop>> further_loops_;
  std::vector<Loop*> loops_;  // The home loop first.
  std::unique_ptr<Store> store_;
  Condition condition_;
  ReplicaMetrics metrics_;
  Background background_;

  StoreHealth health_{*store_};
  Readiness readiness_{condition_, health_};
  Roster roster_{*store_, settings_};
  WorkMeter meter_;
  std::optional<PoolPlace> pool_place_;
  std::uint64_t role_changes_ = 0;  // Each step in or back, and the drain, overtakes the one before.
  bool store_is_open_ = false, leaving_ = false;
  LoadMonitor load_{loops_, *store_, settings_, condition_};
  StreamSlots slots_{*loops_.front(), *store_, settings_, roster_.id(),
                     [this] { return roster_.live_ids(); }};
  // The rest of the connections are for workers, cancels and health checks.
  Streams streams_{
      loops_,           *store_,           settings_, condition_,
      metrics_.streams, metrics_.problems, slots_,    static_cast<std::int64_t>(max_connections_ * 92 / 100)};

  Jobs jobs_{*store_, settings_, condition_, metrics_.jobs};
  PerLoop<Dispatcher> dispatchers_{loops_, jobs_};
  Webhooks webhooks_{jobs_};
  Scaling scaling_{*store_, settings_, roster_, [this] { return jobs_.backlog.job_counts(); },
                   std::bind_front(&Replica::count_ready, this)};
  Monitor monitor_{jobs_, metrics_, [this] { return snapshot(); }};
  Housekeeper housekeeper_{jobs_, health_, webhooks_};
  Waker waker_{jobs_, *loops_.front(), background_};
  Files files_;
  Schedules schedules_{jobs_};
  Scheduler scheduler_{jobs_, schedules_};
  Operations operations_{*store_};
  OperationRunner operation_runner_{jobs_, operations_, background_};

  Authenticator authenticator_{settings_};
  rest::Services services_{jobs_, files_, streams_, dispatchers_, authenticator_, metrics_.problems};
  UnservedTypes unserved_types_{jobs_, services_.workers};
  mcp::Endpoint mcp_{services_, loops_};
  rest::Router router_{services_};
  std::unique_ptr<net::HttpServer> server_ =
      net::HttpServer::listen(server_options(settings_, max_connections_), loops_,
                              [this](net::Exchange& exchange) { return handle(exchange); });
};

}  // namespace weir
