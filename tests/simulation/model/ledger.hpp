#pragma once

#include <deque>
#include <functional>
#include <span>

#include "model/operation.hpp"

namespace weir::model {

// One job's part of a commit that the store has applied, in the stored format.
struct Write {
  UserKey user;
  std::string job;
  std::string description;  // Of a new job.
  std::string state;        // If the write sets it.
  std::string lease;        // That the job holds from now on, if the write sets one.
  std::string lines;        // Its events.
  std::string head;         // The id of the last of them.
  std::optional<std::string> progress;
  bool erases = false;
};

// Follows all that the store applies, and checks each step against what clients have asked for and against
// the limits. Clients then hold what they are told against it.
class Ledger {
 public:
  Ledger(Rules rules, std::function<Duration()> clock, std::function<void(const Event&)> on_event)
      : rules_{std::move(rules)}, clock_{std::move(clock)}, on_event_{std::move(on_event)} {}

  // From the store.

  void apply(const std::vector<Write>& commit, Time now);
  [[nodiscard]] const History& history() const { return history_; }
  void lose_tail(History kept);
  void note_failed_read() { last_failed_read_at_ = now(); }
  [[nodiscard]] Duration last_failed_read_at() const { return last_failed_read_at_; }
  void note_clock_leap(Duration step) { clock_leaps_ += step; }
  // By so much a replica's idea of the store's time is wrong as it commits. A reading is uncertain by as
  // long as it took, which is at most its age.
  void note_clock_error(Duration error, Duration reading_age);

  // From the file store.

  void note_file_stored(const std::string& id, std::string_view bytes);
  void note_file_removed(const std::string& id);
  // A lost tail may have taken all word of it, or brought back a job that had let go of it.
  [[nodiscard]] bool is_file_in_doubt(const std::string& id) const;

  // From callers, before they ask.

  // Of a job, of a user, or of `TENANT/`.
  void note_erasure_asked(const std::string& target) { erasures_asked_.insert(target); }
  void note_cancel_asked(const std::string& job) { cancels_asked_.insert(job); }
  void note_trace_asked(const std::string& idempotency_key, std::string trace) {
    traces_asked_[idempotency_key] = std::move(trace);
  }
  void note_move_asked(std::int64_t to_version) { moves_asked_.insert(to_version); }
  struct Retry {
    std::string job;
    bool resumes = false, again = false;
  };
  void note_retry_asked(const std::string& idempotency_key, Retry retry);
  Operation& note_operation_asked(std::string action, std::string_view filter);
  // It follows the jobs from now on, for as long as it is kept.
  std::shared_ptr<const Selection> select(Filter filter);

  // From the acknowledgement of a schedule's pause until its resume is asked for.
  struct Pause {
    std::string schedule;
    std::size_t tails_lost_before = 0;
    Time from, until = Time::max();
  };
  Pause& note_pause(Pause pause) { return pauses_.emplace_back(std::move(pause)); }

  // From workers.

  void note_sent(const std::string& lease, std::string type, std::string data);
  void note_file_sent(const std::string& lease, const std::string& name, std::string_view bytes);
  void check_lease_stored(const std::string& lease) const;
  // Checks the checkpoints and the children's outcomes that a claim carries.
  void check_claim(const std::string& job, const std::string& lease, std::string_view checkpoints,
                   std::string_view children) const;
  // The worker that was given the lease runs only these versions.
  void check_version(const std::string& lease, std::span<const std::int64_t> versions) const;
  // The work of an attempt has an effect now.
  void check_action(const std::string& job, const std::string& lease);
  // Weir has acknowledged all that was sent under the lease.
  void check_reports_stored(const std::string& job, const std::string& lease) const;

  // For readers.

  // Weir has shown this job, as JSON, to the user or acknowledged it for them.
  void check_job_shown(const UserKey& user, std::string_view job) const;
  // Weir has answered a retry of `asked` with that job.
  void check_retry_answered(const std::string& asked, const std::string& job) const;
  // Weir has said that there is no such job.
  void check_job_missing(const std::string& job) const;
  void check_answer_stored(const std::string& job, const std::string& key) const;
  // Weir has acknowledged or served these bytes as a file of the job.
  void check_file_of(const std::string& job, const std::string& name, std::string_view bytes) const;
  // Weir says that it has lost this file.
  void check_file_lost(const std::string& id) const;
  // A claim or a span puts the job in this trace.
  void check_trace(const std::string& job, std::string_view trace) const;
  [[nodiscard]] const Event* find_event(const std::string& id) const;
  [[nodiscard]] const Job* find_job(const std::string& id) const;
  [[nodiscard]] bool is_lost(const Event& event) const { return lost_events_.contains(event.id); }
  // Whether it has ever been erased or lost. A lost tail may have brought an erased job back.
  [[nodiscard]] bool has_vanished(const std::string& job) const { return vanished_.contains(job); }
  // The highest number among the events of the user's erased jobs.
  [[nodiscard]] std::uint64_t erased_through(const UserKey& user) const;
  [[nodiscard]] bool had_progress(const std::string& job, const std::string& data) const;
  [[nodiscard]] bool is_job_of(const UserKey& user, const std::string& job) const;
  [[nodiscard]] const std::vector<const Event*>& endings_of(const std::string& job) const;
  [[nodiscard]] std::size_t tails_lost() const { return tails_lost_; }
  [[nodiscard]] bool was_erasure_asked(const Job& job) const;
  [[nodiscard]] Duration now() const { return clock_(); }

 private:
  static constexpr Duration slowest_reading = 1s;  // Of the store's clock.
  static constexpr Duration slowest_upload = 10s;

  using NamedDigests = std::set<std::pair<std::string, std::string>>;  // Of files.
  struct File {
    std::string digest;
    Duration stored_at{};
    bool is_taken = false, is_removed = false;
  };
  struct Sent {
    std::string type, data;
  };
  // From a start until the job next leaves its worker.
  struct Run {
    std::map<std::string, std::string> checkpoints, child_outcomes;  // As it began.
    std::vector<Sent> sent;
    NamedDigests files_sent;
    std::int64_t version = 1;
    std::size_t stored = 0;  // The most of those that the store has held.
    std::size_t tails_lost_before = 0;
  };
  // What stays true of a job whatever the store loses.
  struct Record {
    UserKey user;
    std::string retry_of, unique_key;
    std::set<std::string> progress, answered;
    std::vector<const Event*> endings;
    std::string first_lease_to_act;
    std::string trace;   // If its submitter named one.
    NamedDigests files;  // All that it has listed.
  };

  Job& create(const Write& write);
  void add_event(Job& job, Event event, const Write& write);
  void match_with_sent(Job& job, Event& event);
  void step(Job& job, Event& event, const Write& write);
  void start(Job& job, const Event& event, const std::string& lease);
  void start_over(Job& job, Event& event);
  void end(Job& job, Event& event);
  void erase(Job& job, Time now);
  void show_to_selections(const Job& job);
  void follow_files(Job& job, const Write& write);
  void follow_version(Job& job, const Write& write);

  bool account_for_cancel(const Job& job);
  void account_for_successor(Job& job, const std::string& idempotency_key);
  void follow_link(Job& job, const std::string& retried_as);
  void check_not_paused(std::string_view meta) const;
  // One that may have done this to the job, if any may have. `retry` stands for `resume` too.
  const Operation* credit_operation(std::string_view action, const Job& job);
  [[nodiscard]] bool was_erasure_asked_by_name(const Job& job) const;
  // Whether retries lead from `first` to the job, or the two are one.
  [[nodiscard]] bool stems_from(const std::string& job, const std::string& first) const;
  // How far apart two stamps of the same moment may be.
  [[nodiscard]] Duration clock_doubt() const { return 2 * worst_clock_error_ + clock_leaps_; }

  Rules rules_;
  std::function<Duration()> clock_;
  std::function<void(const Event&)> on_event_;
  History history_;

  // A run is a few simulated minutes, which bounds these.
  std::deque<Event> events_;
  std::map<std::string, const Event*> events_by_id_;
  std::map<std::string, Record> records_;
  std::map<std::string, Run> runs_;                  // By lease.
  std::map<std::string, Retry> retries_asked_;       // By idempotency key.
  std::map<std::string, std::string> traces_asked_;  // The same.
  std::set<std::int64_t> moves_asked_;
  std::map<std::string, File> files_;  // By id.
  std::deque<Operation> operations_;
  std::deque<Pause> pauses_;
  std::vector<std::weak_ptr<Selection>> selections_;
  std::map<UserKey, std::uint64_t> erased_through_;
  std::set<std::string> lost_events_, vanished_, erasures_asked_, cancels_asked_;
  std::size_t tails_lost_ = 0;
  std::optional<Duration> last_tail_lost_at_;
  Duration clock_leaps_{}, worst_clock_error_{}, last_failed_read_at_{};
};

}  // namespace weir::model
