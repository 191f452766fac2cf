#pragma once

#include <vector>

#include "core/event.hpp"
#include "core/job.hpp"
#include "core/report.hpp"

namespace weir {

// All that a transition needs from outside.
struct Circumstances {
  Time now;
  double jitter = 0.5;  // Random, in [0, 1).
  Duration keep_ended{}, keep_dead{};
  std::vector<std::string> webhooks;  // Those that want to hear of this job's end.
};

// The job state machine. It takes a job through one or more steps, and collects what must then be stored.
//
//   pending ──start──► running ──complete, fail──► completed, failed
//      ▲ ▲               │ │
//      │ └─retry, release┘ └─ask and park─► waiting        any of the three ──cancel, abort──► canceled,
//      failed └───────────────────answer──────────────┘
//
// A step that a caller may ask for at the wrong time throws a 409 Problem; the others assert.
class Transition {
 public:
  static constexpr std::size_t max_questions = 32;

  Transition(Job job, Circumstances circumstances) : job_{std::move(job)}, at_{std::move(circumstances)} {}

  // The caller's steps. submit() is for a job with only its description filled in.
  void submit(PendingReason reason);
  void complete_receipt();  // Notes how the submit turned out, for its repeats.
  void answer(const std::string& key, Payload answer);
  void cancel();
  void erase();

  // The worker's steps. All but start() need the job to be running.
  void start(std::string worker, std::string_view lease_secret);
  void release();
  void note_report(std::optional<std::uint64_t> batch, Time paid_until,
                   const std::optional<Progress>& progress);
  void record(const EventHead& head, const Payload& data);
  void ask(const EventHead& head, Question question, std::optional<Payload> state);
  void complete(const EventHead& head, Payload result);
  void fail(const EventHead& head, Payload error, const Failure& failure);

  // Weir's own steps.
  void admit();  // A deferred job joins the queue.
  void abort(std::string_view reason, std::string_view message);
  // Does whatever has come due. A lease is not revoked before `grace_until`: until then its worker's silence
  // may have been the store's.
  void tick(Time grace_until);
  void set_notices(Notices notices, Time next_try);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] Time now() const { return at_.now; }
  [[nodiscard]] const std::vector<NewEvent>& events() const { return events_; }
  [[nodiscard]] const std::vector<Blob>& blobs() const { return blobs_; }
  // Whether the outcome holds only if no report has come since the job was loaded.
  [[nodiscard]] bool depends_on_activity() const { return depends_on_activity_; }

 private:
  void enter(Status status);
  void enqueue(PendingReason reason);
  void schedule();
  void end(Status status, const EventHead& head, const Payload& data);
  void retry(std::string_view reason, std::string_view message, Duration delay);
  bool retry_if_attempts_remain(std::string_view reason, std::string_view message);
  void give_up_attempt(std::string_view reason, std::string_view message);
  void tick_running(Time grace_until);
  void emit(EventType type, std::string data);
  void keep(const Payload& payload);
  [[nodiscard]] EventHead own_head(EventType type) const { return {type, job_.attempt, at_.now}; }

  Job job_;
  Circumstances at_;
  std::vector<NewEvent> events_;
  std::vector<Blob> blobs_;
  bool depends_on_activity_ = false;
};

}  // namespace weir
