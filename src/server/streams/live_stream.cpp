#include "server/streams/live_stream.hpp"

#include "platform/runtime/world.hpp"
#include "rules/backoff.hpp"
#include "server/streams/notices.hpp"

namespace weir {
namespace {

constexpr Duration store_retry = 1s;

}  // namespace

LiveStream::LiveStream(Hub& hub, std::unique_ptr<Reader> reader, Streams::Ticket ticket, Encoding encoding,
                       std::unique_ptr<net::Outlet> outlet, std::optional<Instant> token_expires, bool paced,
                       PendingWatch pending)
    : hub_{hub},
      reader_{std::move(reader)},
      ticket_{std::move(ticket)},
      sender_{hub, std::move(outlet), reader_->signal()},
      pacer_{paced ? std::make_unique<Pacer>(hub, *reader_) : nullptr},
      pending_{std::move(pending)},
      life_{hub.settings.get()->streams, token_expires, steady_now()},
      encoding_{encoding} {}

auto LiveStream::next_turn() {
  if (!store_down_) return reader_->wait_until(std::min(life_.next_check(), pending_.next_look()));
  const Instant retry = steady_now() + jittered(store_retry, random_fraction());
  return reader_->signal().wait_until(std::min(life_.next_check(), retry));
}

// An idle stream keeps this frame, so it is small.
Task<> LiveStream::take_turns(std::unique_ptr<LiveStream> stream, Task<bool> opening) {
  co_await Task{std::move(opening)};  // As a temporary, it frees its own frame at once.
  for (;;) {
    if (const auto reason = co_await stream->take_turn()) {
      stream->notes_.closed(*stream->reader_, channel_of(stream->encoding_), *reason,
                            stream->sender_.blocked_for());
      co_return;
    }
    co_await stream->next_turn();
  }
}

Task<> LiveStream::run(std::unique_ptr<LiveStream> stream, std::string opening) {
  Task<bool> sending = stream->sender_.send(std::move(opening));
  return take_turns(std::move(stream), std::move(sending));
}

// Sends what there is. Gives the reason if the stream has ended.
Task<std::optional<CloseReason>> LiveStream::take_turn() {
  if (sender_.failure() != Sender::Failure::none) co_return failure_reason();
  if (reader_->done()) co_return co_await close(CloseReason::done);
  if (const auto reason = life_.verdict(hub_.condition, steady_now())) co_return co_await close(*reason);

  std::string text;
  try {
    Deliveries events = co_await reader_->next();
    if (pending_.is_due_after(events)) co_await pending_.look(*reader_, events);
    note_sent(*reader_, events, channel_of(encoding_));
    if (const auto frames = shared_frames(encoding_, events)) {
      sender_.write(*frames);
      life_.wrote(steady_now());
    } else {
      append_framed(text, encoding_, events);
    }
    store_down_ = false;
  } catch (const Problem&) {
    store_down_ = true;  // The stream stays open, and goes on from its cursor afterwards.
  }
  const bool overloaded = hub_.condition.level() == LoadLevel::overloaded;
  if (!std::exchange(told_of_overload_, overloaded) && overloaded && !reader_->done()) {
    text += farewell(CloseReason::shed);
  }

  const Instant now = steady_now();
  if (text.empty() && life_.needs_keepalive(now)) text = keepalive_frame(encoding_);
  if (!text.empty()) life_.wrote(now);
  co_await sender_.send(std::move(text));
  // Waiting for the socket may have used up the signal of a drain or a hang-up, so look again.
  if (sender_.failure() != Sender::Failure::none) co_return failure_reason();
  if (reader_->done()) co_return co_await close(CloseReason::done);
  co_return std::nullopt;
}

Task<CloseReason> LiveStream::close(CloseReason reason) {
  ticket_.slot = {};  // Before the client can know, so that its next stream finds the slot free.
  co_return co_await sender_.finish(farewell(reason)) ? reason : failure_reason();
}

std::string LiveStream::farewell(CloseReason reason) const {
  const StreamSettings settings = hub_.settings.get()->streams;
  std::string text;
  const auto say = [&](EventType type, std::string_view data) {
    frame_and_note(text, encoding_, *reader_, std::array{reader_->system_event(type, data)});
  };
  if (reason == CloseReason::expired) say(EventType::token_expired, "{}");
  if (reason == CloseReason::drain || reason == CloseReason::shed) {
    const bool drain = reason == CloseReason::drain;
    const Notice notice = drain ? Notice::draining() : Notice::overloaded();
    const Duration poll = drain ? settings.retry : poll_interval(settings, hub_.condition.level());
    text = retry_frame(encoding_, jittered(poll, random_fraction()));
    say(notice.type, notice.data(poll));
  }
  return text;
}

CloseReason LiveStream::failure_reason() const {
  if (sender_.failure() == Sender::Failure::stalled) return CloseReason::timeout;
  const bool hung_up = sender_.failure() == Sender::Failure::client_gone && !sender_.outlet().failed();
  return hung_up ? CloseReason::client : CloseReason::error;
}

}  // namespace weir
