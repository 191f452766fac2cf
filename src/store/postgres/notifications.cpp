#include "store/postgres/notifications.hpp"

#include <algorithm>

namespace weir::postgres {
namespace {

constexpr Duration beat_interval = 1s, longest_silence = 5s;
// Each takes a lock that the commit of any other client's NOTIFY must wait for.
constexpr Duration least_spacing = 2ms;

}  // namespace

void Notifications::start(Background& background) {
  background.start(keep_listening(background));
  background.start(keep_sending(background));
}

void Notifications::stop() {
  is_stopped_ = true;
  to_send_.notify();
  if (connection_) connection_->close(Failure{"the store is closed"});
}

void Notifications::notify() {
  if (heard_other_at_ && steady_now() - *heard_other_at_ < longest_silence) to_send_.notify();
}

Task<> Notifications::keep_sending(Background& background) {
  while (!is_stopped_) {
    co_await to_send_.wait_for(beat_interval);
    Statement statement = Statement::call("notify", own_number_);
    statement.is_apart = true;
    Outcome<Rows> ignored;  // The others' next look makes up for one that fails.
    if (!is_stopped_) co_await ignored.capture(reader_.run(std::move(statement)));
    co_await background.sleep_for(least_spacing);
  }
}

Task<> Notifications::keep_listening(Background& background) {
  std::string last_cause;
  do {
    try {
      if (!co_await listen()) break;
    } catch (const Failure& failure) {
      const bool is_news = failure.kind == Failure::Kind::lasting &&
                           std::exchange(last_cause, failure.detail) != failure.detail;
      if (is_news && options_.log) options_.log("it sends no notifications: " + failure.detail);
    }
    connection_.reset();
  } while (!is_stopped_ && co_await background.sleep_for(beat_interval));
  connection_.reset();
}

Task<bool> Notifications::listen() {
  connection_ = co_await pool_.connect_to(parameters_);
  if (is_stopped_) co_return false;
  // A pooler announces a process of its own making. LISTEN there would reach its other clients, and not Weir.
  const Statement process = Statement::plain("SELECT pg_backend_pid()::int8");
  const auto answers = co_await connection_->run({&process, 1}, options_.timeout);
  if (may_be_pooled_ && answers.front().front().number(0) != connection_->announced_process()) {
    if (options_.log)
      options_.log(
          "a pooler answers for it, so replicas poll for each other's writes; for less lag, set "
          "store.listen_url");
    co_return false;
  }
  const Statement subscribe = Statement::call("listen");
  co_await connection_->run({&subscribe, 1}, options_.timeout);
  to_send_.notify();

  for (const std::string own = std::to_string(own_number_);;) {
    const auto senders = co_await connection_->notifications(steady_now() + longest_silence);
    if (senders.empty()) co_return true;
    if (std::ranges::all_of(senders, [&](const std::string& sender) { return sender == own; })) continue;
    // One that is new here must hear of this one.
    if (!heard_other_at_ || steady_now() - *heard_other_at_ > longest_silence) to_send_.notify();
    heard_other_at_ = steady_now();
    on_news_();
  }
}

}  // namespace weir::postgres
