#include "server/replica.hpp"

#include "platform/log/log.hpp"
#include "platform/process/machine.hpp"
#include "server/files/sweeper.hpp"
#include "server/inbox/intake.hpp"
#include "server/jobs/job_limits.hpp"
#include "server/mcp/http.hpp"
#include "server/rest/console.hpp"
#include "server/rest/routes.hpp"
#include "server/stats/type_stats.hpp"
#include "store/transfer.hpp"

namespace weir {
namespace {

// At this pace a full replica's readers come back to the others no faster than those can take them.
constexpr Duration closing_time_a_stream = 2ms;
constexpr Duration emptiness_check = 10ms;

Task<> open_whole_store(Store& store, Listener listener) {
  co_await store.open(std::move(listener));
  std::exception_ptr error;
  try {
    if (!co_await store.get_document(transfer::mark_collection, transfer::mark_key, store.now())) co_return;
    throw std::runtime_error{
        "the store holds an unfinished copy; let `weir migrate` finish, or run it again"};
  } catch (...) {
    error = std::current_exception();
  }
  co_await store.close();
  std::rethrow_exception(error);
}

}  // namespace

Replica::Replica(Loop& home, Settings settings, std::unique_ptr<Store> store,
                 std::unique_ptr<FileStore> file_store)
    : settings_{std::move(settings)},
      max_connections_{connection_ceiling(settings_.get()->net)},
      loops_{start_loops(home)},
      store_{std::move(store)},
      meter_{std::min(loops_.size(), usable_cores())},
      files_{jobs_, std::move(file_store)} {
  rest::add_worker_routes(router_);
  rest::add_reading_routes(router_);
  rest::add_submit_routes(router_);
  rest::add_job_routes(router_);
  rest::add_file_routes(router_);
  rest::add_timeline_routes(router_);
  rest::add_type_routes(router_);
  rest::add_user_routes(router_, schedules_);
  rest::add_schedule_routes(router_, schedules_);
  rest::add_operation_routes(router_, operations_);
  rest::add_roster_routes(router_);
  rest::add_result_routes(router_);
  rest::add_console_routes(router_);
  rest::add_operator_routes(router_, load_);
  rest::add_monitoring_routes(
      router_, [this] { return scrape(); }, [this] { return stats(); },
      [this] { return type_stats_json(jobs_, monitor_, services_.workers); });
  rest::add_fleet_routes(router_, readiness_, roster_, scaling_);
  mcp::add_routes(router_, mcp_);
  mcp::add_bridge_routes(router_, mcp_);

  jobs_.records.before_purge = std::bind_front(discard_files_of, std::ref(files_));
  if (store_->inbox_interval())
    jobs_.records.admit_from_inbox = std::bind_front(admit_from_inbox, std::ref(files_));
  jobs_.records.after_change = [this](const std::optional<Job>& before, Job& job) {
    waker_.note(job);
    return jobs_.flow.follow(before, job);
  };
  condition_.on_change([this] {
    streams_.hubs.post(std::mem_fn(&Hub::wake_all));
    dispatchers_.post(std::mem_fn(&Dispatcher::nudge));
    mcp_.on_broadcast(mcp::condition_changed);
  });
}

std::vector<Loop*> Replica::start_loops(Loop& home) {
  const auto asked = static_cast<std::size_t>(settings_.get()->server.threads);
  const std::size_t count = asked == 0 ? usable_cores() : asked;
  std::vector<Loop*> loops{&home};
  while (loops.size() < count)
    loops.push_back(further_loops_.emplace_back(home.world().start_loop("weir-loop")).get());
  return loops;
}

Listener Replica::store_listener() {
  return {.changed = std::bind_front(&HintRouter::changed, &streams_.router),
          .missed = std::bind_front(&HintRouter::missed, &streams_.router),
          .work_ready = [this] { dispatchers_.post(std::mem_fn(&Dispatcher::nudge)); },
          .broadcast = std::bind_front(&Replica::on_broadcast, this)};
}

void Replica::on_broadcast(std::string_view message) {
  if (message == Operations::started_message) return operation_runner_.nudge();
  if (message == Types::changed_message) jobs_.types.forget_gates();
  if (message == Types::changed_message || message == Flow::freed_message)
    dispatchers_.post(std::mem_fn(&Dispatcher::nudge));
  if (message != Flow::freed_message && !scheduler_.on_broadcast(message)) mcp_.on_broadcast(message);
}

LoadMonitor::Sources Replica::load_sources() {
  return {.take_deliveries = [this] { return std::exchange(streams_.hubs.here().delivered, {}); },
          .streams = [this] { return streams_.open(); },
          .connections = [this] { return static_cast<std::int64_t>(server_->stats().connections); },
          .connection_ceiling = static_cast<std::int64_t>(max_connections_)};
}

Task<std::size_t> Replica::count_ready(std::vector<std::string> types, std::size_t limit) {
  ReadyQuery query = ready_query(*settings_.get(), {}, 0);
  JobCounts counts = jobs_.backlog.job_counts();
  for (std::string& type : types) {
    const auto room = static_cast<std::size_t>((co_await jobs_.flow.room(type)).jobs);
    if (room == 0) continue;
    query.limit = std::min(limit, query.limit + std::min(limit, room));
    auto& versions = query.versions[type] = {1};
    for (const auto& [version, running] : counts[type].running_by_version) versions.insert(version);
    query.types.push_back(std::move(type));
  }
  co_return (co_await ready_ids(*store_, std::move(query))).size();
}

Task<> Replica::start(std::function<void(std::string_view)> give_up) {
  if (co_await try_to_open_store()) {
    co_await go_into_service();
  } else {
    background_.start(wait_for_store(std::move(give_up)));
  }
  server_->start();
}

Task<bool> Replica::try_to_open_store() {
  try {
    co_await open_whole_store(*store_, store_listener());
    store_is_open_ = true;
    co_return true;
  } catch (const Problem& problem) {
    log::warn("waiting for the store", json::Writer{}.add("cause", problem.detail));
    co_return false;
  }
}

Task<> Replica::wait_for_store(std::function<void(std::string_view)> give_up) try {
  while (co_await background_.sleep_for(500ms)) {
    if (!leaving_ && co_await try_to_open_store()) co_return co_await go_into_service();
  }
} catch (const std::exception& error) {
  give_up(error.what());
}

Task<> Replica::go_into_service() {
  co_await health_.probe();
  if (condition_.phase() == Phase::starting) condition_.set_phase(Phase::serving);
  co_await beat();
  co_await scaling_.refresh();
  background_.start(health_.run(background_));
  background_.start(keep_beating());
  background_.start(scaling_.run(background_));
  load_.start(background_, load_sources());
  background_.start(housekeeper_.run(background_));
  background_.start(waker_.run());
  background_.start(scheduler_.run(background_));
  background_.start(operation_runner_.run());
  background_.start(services_.workers.run(background_));
  background_.start(unserved_types_.run(background_));
  background_.start(sweep_files(files_, background_));
  background_.start(keep_emptying_inbox(files_, background_));
  background_.start(drop_tails_now_and_then());
  monitor_.start();
}

Task<> Replica::drop_tails_now_and_then() {
  while (co_await background_.sleep_for(1s)) {
    streams_.hubs.post(std::mem_fn(&Hub::drop_tails));
  }
}

Task<> Replica::handle(net::Exchange& exchange) {
  const auto& path = exchange.request().path;
  const bool probe = path.size() == 1 && (path[0] == "healthz" || path[0] == "readyz");
  if (!probe) meter_.count_request();
  return router_.handle(exchange);
}

Heartbeat Replica::heartbeat() {
  const WorkMeter::Reading work = meter_.read();
  const LoadStatus load = load_.status();
  const bool waiting = readiness_.standing_by && !leaving_;
  return {.phase = std::string{waiting ? "standby" : phases[condition_.phase()]},
          .ready = !readiness_.obstacle(),
          .standby = pool_place_.has_value(),
          .level = std::string{load_levels[load.level]},
          .cause = std::string{load.cause == LoadCause::none ? "" : load_causes[load.cause]},
          .streams = streams_.open(),
          .stream_limit = streams_.ceiling(*settings_.get()).value_or(0),
          .requests_per_second = work.requests_per_second,
          .utilisation = work.utilisation,
          .lag = load.readings.loop_delay};
}

Task<> Replica::beat() {
  const auto heartbeats = co_await roster_.beat(heartbeat());
  if (!heartbeats || !pool_place_ || leaving_) co_return;
  const bool needed = pool_place_->update(roster_.id(), *heartbeats, *settings_.get(), store_->now());
  if (needed && readiness_.standing_by) step_in();
  if (!needed && !readiness_.standing_by) background_.start(step_back());
}

Task<> Replica::keep_beating() {
  while (co_await background_.sleep_for(settings_.get()->fleet.beat)) {
    co_await beat();
  }
}

void Replica::stand_by() {
  pool_place_.emplace();
  readiness_.standing_by = true;
}

void Replica::step_in() {
  log::warn("stepping in: the fleet needs this standby");
  ++role_changes_;
  condition_.set_phase(Phase::serving);
  server_->resume_keeping_alive();
  readiness_.standing_by = false;
}

// A drain without the exit.
Task<> Replica::step_back() {
  log::info("stepping back: the fleet no longer needs this standby");
  const std::uint64_t change = ++role_changes_;
  const DrainSettings drain = settings_.get()->drain;
  readiness_.standing_by = true;
  server_->stop_keeping_alive();
  if (!co_await background_.sleep_for(drain.delay) || change != role_changes_) co_return;

  send_streams_away(drain.timeout);
  do {
    if (!co_await background_.sleep_for(settings_.get()->fleet.beat) || change != role_changes_) co_return;
  } while (streams_.open() > 0);
  condition_.set_phase(Phase::serving);
}

void Replica::send_streams_away(Duration time_left) {
  condition_.set_phase(Phase::closing, std::min(closing_time_a_stream * streams_.open(), time_left / 2));
}

Task<> Replica::drain() {
  const DrainSettings drain = settings_.get()->drain;
  const Duration delay = std::min(drain.delay, drain.timeout * 3 / 4);
  leaving_ = true;
  ++role_changes_;
  condition_.set_phase(Phase::draining);
  server_->stop_keeping_alive();
  co_await sleep_for(delay);

  send_streams_away(drain.timeout - delay);
  while (streams_.open() > 0) co_await sleep_for(emptiness_check);
  server_->stop_accepting();
  do {
    co_await sleep_for(emptiness_check);
  } while (server_->stats().busy > 0);

  co_await streams_.hubs.await_each([](Hub& hub) { return hub.tasks.join(); });
  co_await server_->close();
  co_await dispatchers_.await_each(std::mem_fn(&Dispatcher::close));
  co_await background_.stop();
  co_await webhooks_.close();
  co_await slots_.close();
  co_await authenticator_.close();
  co_await jobs_.tracer.close();

  if (!store_is_open_) co_return;
  co_await monitor_.leave();
  co_await roster_.leave();
  co_await store_->close();
}

}  // namespace weir
