#include "run.hpp"

#include "clients/probes.hpp"
#include "clients/trace_collector.hpp"
#include "clients/webhook_receiver.hpp"
#include "clients/workers.hpp"
#include "clients/workload.hpp"
#include "fleet/network_faults.hpp"
#include "fleet/replicas.hpp"
#include "platform/log/log.hpp"

namespace weir::simulator {
namespace {

// No fault lasts as long as the recovery.
constexpr Duration time_of_faults = 40s, time_of_recovery = 12s, time_of_calm = 4s;
constexpr Duration longest_settling = 10min;

class Run {
 public:
  explicit Run(Context& context) : context_{context} {}

  Task<> run() {
    co_await start();
    enter(Phase::troubled, "the faults begin");
    disturb_network(context_);
    store_.start_faults();
    replicas_.start_faults();
    workers_.start_faults();
    co_await sleep_for(time_of_faults);
    enter(Phase::recovering, "the faults end");
    replicas_.reload_settings();
    workers_.add();  // Those from now on run every version.
    co_await sleep_for(time_of_recovery);
    enter(Phase::calm, "all should be well");
    co_await sleep_for(time_of_calm);
    enter(Phase::settling, "no more work comes");
    co_await settle();
    enter(Phase::closing, "the readers and workers leave");
    co_await close();
  }

 private:
  void enter(Phase phase, std::string_view meaning) {
    context_.phase = phase;
    context_.timeline.note("PHASE", "{}", meaning);
  }

  Task<> start() {
    replicas_.start();
    co_await workload_.prepare();
    workers_.start();
    workload_.start();
  }

  // Waits until `find` names nothing.
  Task<> await_none(std::string_view what, std::function<std::string()> find) {
    const Instant deadline = steady_now() + longest_settling;
    for (std::string found = find(); !found.empty(); found = find()) {
      require(steady_now() < deadline, property::recovery, "{}: {}", what, found);
      co_await sleep_for(500ms);
    }
  }

  // The same, for what only a replica can tell.
  static Task<> ask_until_none(std::string_view what, Duration longest,
                               std::function<Task<std::string>()> find) {
    const Instant deadline = steady_now() + longest;
    for (std::string found; !(found = co_await find()).empty();) {
      require(steady_now() < deadline, property::recovery, "{}: {}", what, found);
      co_await sleep_for(1s);
    }
  }

  [[nodiscard]] std::string unfinished_job() {
    for (const auto& [id, job] : context_.ledger.history().jobs) {
      if (job.is_unfinished())
        return fmt::format("{}, after {}: {:.400}", id, job.last_event->type, store_.state_of(id));
    }
    return {};
  }

  Task<> settle() {
    co_await workload_.wind_down();
    co_await ask_until_none("this never ends", longest_settling,
                            [this] { return workload_.find_unfinished_operation(); });
    co_await await_none("this never ends or catches up", [this] {
      const std::string job = unfinished_job();
      return job.empty() ? workload_.straggler() : job;
    });
  }

  Task<> close() {
    co_await ask_until_none("this is not listed", 1min,
                            [this] { return find_unannounced_worker(context_, workers_.names()); });
    workers_.ask_all_to_leave();
    co_await await_none("this never leaves", [this] { return workers_.running() > 0 ? "a worker" : ""; });
    co_await await_none("the store is left with", [this] { return store_.leftovers(); });
    co_await await_none("the file store is left with", [this] { return files_.leftover(); });
    receiver_.check_all_delivered();
    co_await await_idle_replicas();
    for (Account& account : workload_.accounts()) co_await check_stream_slots(context_, account);

    replicas_.set_memory_short(true);
    co_await sleep_for(2s);
    co_await check_overload_is_told(workload_.accounts().front());
    replicas_.begin_drain_of_all();
    co_await await_none("this never drains", [this] { return replicas_.draining() > 0 ? "a replica" : ""; });
  }

  Task<> await_idle_replicas() {
    for (const std::string& url : replicas_.urls())
      co_await ask_until_none("this never returns to zero", 1min,
                              [&] { return find_busy_queue(context_, url); });
    co_await sleep_for(100ms);  // For the store to hear of the last slots.
  }

  Context& context_;
  StoreServer store_{context_};
  FileServer files_{context_};
  Replicas replicas_{context_, store_, files_};
  Workers workers_{context_};
  WebhookReceiver receiver_{context_};
  TraceCollector collector_{context_};
  Workload workload_{context_, receiver_};
};

std::string cause_of_termination() try {
  if (const auto error = std::current_exception()) std::rethrow_exception(error);
  return "std::terminate was called";
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

void run_seed(std::uint64_t seed, bool shows_timeline, Verdict& verdict) {
  Context context{seed, verdict.tally, shows_timeline};
  const auto finish = [&] {
    verdict.tally.simulated = context.simulation.elapsed();
    context.timeline.note("END", "the digest of all requests and store calls is {:016x}",
                          context.timeline.digest());
    log::flush();
    std::exit(0);
  };
  model::on_violation = [&](std::string_view broken, const std::string& detail) {
    fmt::format("at {:.3f} s, [{}] {}", to_seconds(context.simulation.elapsed()), broken, detail)
        .copy(verdict.failure.data(), verdict.failure.size() - 1);
    finish();
  };
  std::set_terminate([] { model::on_violation("no exception escapes", cause_of_termination()); });

  const Loop::Scope scope{*context.loop};
  Run run{context};
  context.simulation.run(*context.loop, run.run());
  verdict.has_passed = true;
  finish();
  std::abort();
}

}  // namespace weir::simulator
