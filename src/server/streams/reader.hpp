#pragma once

#include "platform/runtime/world.hpp"
#include "server/streams/held_progress.hpp"
#include "server/streams/hub.hpp"

namespace weir {

// What a reader's log lines say besides its user and job.
struct ReadOrigin {
  std::string session, traceparent;

  // Null if both are empty, so that most idle streams pay for a pointer only.
  static std::shared_ptr<const ReadOrigin> of(std::string session, std::string traceparent = {});
};

struct ReadSpec {
  User user;
  JobId job;                    // Empty for all the user's.
  std::optional<Cursor> after;  // A job's reader needs one. Without, a user's starts now, with snapshots.
  EventFilter filter;
  bool for_user_token = false;  // Leaves out what is not meant for the user.
  // A stream is `lasting`: under load, it goes without progress and resource.updated until later.
  // A page is not, since its reader will not be there later. One that will not wait needs no hints.
  enum class Stay { once, waiting, lasting };
  Stay stay = Stay::lasting;
  std::shared_ptr<const ReadOrigin> origin;
};

struct Delivered {
  Cursor id;
  EventRef event;
};
using Deliveries = std::vector<Delivered>;

// A cursor over a job's or a user's events: every lossless one once and in order, or else system.gap, and the
// newest progress as the throttle allows. SSE, NDJSON, pages and MCP are all encodings of what this gives.
// It belongs to its hub's loop.
//
//   co_await reader.open();
//   while (!reader.done()) { send(co_await reader.next()); co_await reader.wait_until(deadline); }
class Reader {
 public:
  Reader(Hub& hub, ReadSpec spec);
  Reader(const Reader&) = delete;
  ~Reader();

  // These two throw a Problem while the store is down, and may then be called again.
  Task<> open();
  // What there is now, up to about `limits.stream_buffer` bytes; it may be nothing.
  Task<Deliveries> next(std::size_t max_events = SIZE_MAX);

  // Until next() may have something, or signal() is notified for another reason, or the deadline.
  [[nodiscard]] auto wait_until(Instant deadline) {
    lag_starts_ = steady_now();
    // Even with news it lets the loop turn, so that one busy reader cannot keep it from the others.
    return signal_.wait_until(has_news() ? lag_starts_
                                         : std::min(deadline, std::max(progress_due(), Instant{})));
  }
  Signal& signal() { return signal_; }
  // Hints may be missing, so next() must read the store.
  void on_missed();

  [[nodiscard]] Cursor position() const { return position_; }
  [[nodiscard]] bool done() const { return done_; }  // The job's final event has passed.
  [[nodiscard]] bool behind() const { return behind_ || snapshots_; }
  [[nodiscard]] bool has_news() const { return news_ || behind(); }
  [[nodiscard]] bool sending_snapshots() const { return snapshots_ != nullptr; }
  [[nodiscard]] const ReadSpec& spec() const { return spec_; }
  [[nodiscard]] StreamMetrics& metrics() const { return hub_.metrics; }
  [[nodiscard]] Time now() const { return hub_.store.now(); }
  // Whether it was stored after this reader began. The age of any other says nothing of Weir's speed.
  [[nodiscard]] bool is_live(const Delivered& delivered) const;
  // An event about this connection, at the reader's position.
  [[nodiscard]] Delivered system_event(EventType type, std::string_view data) const;

 private:
  friend class Hub;
  void on_news(Instant since = steady_now());
  void on_progress(const ProgressRef& progress, Cursor as_of);

  static constexpr Instant not_waiting = Instant::max();

  struct Batch;
  Task<> take_snapshots(Batch& batch);
  Task<> take_from_store(Batch& batch);
  void take_from_tail(Batch& batch);
  bool check_history(const Page& page, Batch& batch);
  bool take_run(const RunRef& run, Batch& batch);
  void take_event(const RunRef& run, const Event& event, Cursor id, Batch& batch);
  void take_held(Batch& batch);

  [[nodiscard]] bool holds_resources() const;
  [[nodiscard]] bool wants_progress() const;
  [[nodiscard]] HeldProgress::Policy progress_policy() const;
  [[nodiscard]] Instant progress_due() const;

  Hub& hub_;
  ReadSpec spec_;
  Hub::Feed* feed_ = nullptr;
  Signal signal_{Signal::Reused{}};
  Cursor position_;
  std::optional<std::uint64_t> checked_in_epoch_;  // The log's newest when the position was last found sound.
  std::uint64_t floor_told_ = 0;
  std::uint64_t first_head_ = UINT64_MAX;  // What the first read found: the log's head,
  Time first_progress_;                    // and the time of the newest progress.
  HeldProgress progress_;
  std::unique_ptr<std::map<std::string, EventRef>> resources_;  // Held, by uri. Null for none.
  std::unique_ptr<Scan> snapshots_;
  // Since when it has had news and been able to take it. Time spent on a full socket is not Weir's lag.
  Instant lag_starts_ = not_waiting;
  bool must_read_ = true;  // The feed's tail may not hold all that follows the position.
  bool news_ = true, behind_ = false, done_ = false, first_ = true;
};

}  // namespace weir
