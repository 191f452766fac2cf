#pragma once

#include <map>

#include "platform/runtime/condition_variable.hpp"
#include "platform/runtime/world.hpp"
#include "protocol/client/report_gatherer.hpp"
#include "protocol/client/retry.hpp"
#include "worker/outbox.hpp"

namespace weir::worker {

// Carries one attempt's events to Weir, each once and in order, and keeps its lease. It rides out an outage
// of any length, and tells the handler for how long the work may go on meanwhile.
class Reporter {
 public:
  Reporter(client::Client& client, client::ReportGatherer& gatherer, client::Claim claim);

  // For the handler.

  [[nodiscard]] const client::Claim& claim() const { return claim_; }
  // Never waits, so the handler bounds the buffer by producing only while has_room().
  void send(Event event);
  // False while the buffer is full or Weir has asked for a pause. True once nothing more will be sent.
  [[nodiscard]] bool has_room() const;
  // The job was canceled, the lease is lost, or the worker is leaving: end the work and return.
  [[nodiscard]] bool must_stop() const { return must_stop_; }
  [[nodiscard]] bool is_canceled() const { return canceled_; }
  [[nodiscard]] bool is_hurried() const { return hurried_at_.has_value(); }
  // The same as a time, for a last task that may take `grace` more while the lease is still this worker's.
  [[nodiscard]] Instant stop_by(Duration grace) const;
  // The JSON of each answer that the job's questions have had, by key.
  [[nodiscard]] const std::map<std::string, std::string>& answers() const { return answers_; }
  // From then on the work must not act, since the lease may soon be another's. Each reply of Weir's puts it
  // off.
  [[nodiscard]] BootTime safe_until() const { return safe_until_; }
  [[nodiscard]] bool is_safe() const { return boot_now() < safe_until_; }
  // Waits until work may begin. False if it must stop instead.
  Task<bool> wait_until_safe();
  // Whether the job can ever be given to another worker.
  [[nodiscard]] bool may_run_again() const { return may_run_again_; }
  // Whether any work may have been done. A job that may run only once survives its release if none was.
  [[nodiscard]] bool started() const { return started_; }
  void set_started(bool started) { started_ = started; }
  // Notified when any of those may have changed. A handler may add news of its own.
  ConditionVariable& changes() { return changes_; }

  // For the worker.

  // Reports until the lease is over and the handler has returned, and says how that came about.
  Task<std::string> run();
  // The handler has returned, and its work has stopped. Without an ending, the job is released.
  void finish(std::optional<Event> ending);
  // Stops the handler, and from its return tries for only a few more seconds.
  void hurry();

 private:
  Task<> send_batch();
  Task<> send_heartbeat();
  Task<> release();
  Task<client::ReportReply> post(std::optional<std::uint64_t> batch, std::string lines, bool frees_slot);
  void heed(const client::ReportReply& reply);
  void handle(const Problem& problem);
  void end(std::string outcome);
  void start_countdown();
  void renew(BootTime leased_at);
  [[nodiscard]] Duration heartbeat_gap() const;

  client::Client& client_;
  client::ReportGatherer& gatherer_;
  client::Claim claim_;
  Outbox outbox_;
  std::map<std::string, std::string> answers_;
  ConditionVariable changes_;
  Signal wake_;

  client::Backoff backoff_;
  std::optional<Instant> asked_at_;  // Of the latest question.
  std::optional<Instant> hurried_at_;
  BootTime safe_until_;
  Instant heartbeat_due_;
  Instant retry_at_ = Instant::min();    // Of a batch that did not get through.
  Instant give_up_at_ = Instant::max();  // Set only once hurried.
  enum class Handling { running, ended, to_release } handling_ = Handling::running;
  bool may_run_again_ = true, started_ = false;
  bool must_stop_ = false, canceled_ = false, lease_lost_ = false;
  bool in_outage_ = false, told_of_full_share_ = false;
  std::optional<std::string> outcome_;
};

}  // namespace weir::worker
