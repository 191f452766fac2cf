#include "bridge/host_link.hpp"

#include <unistd.h>

#include "base/crypto.hpp"
#include "bridge/translation.hpp"
#include "telemetry/log.hpp"

namespace weir::bridge {
namespace {

// For the replies still to come when the input ends. Hosts commonly send SIGTERM after two seconds.
constexpr Duration last_replies_wait = 1s;
constexpr std::size_t max_strays = 256;

}  // namespace

HostLink::HostLink(std::unique_ptr<Transport> endpoint)
    : endpoint_{std::move(endpoint)}, input_{STDIN_FILENO}, output_{STDOUT_FILENO} {}

Task<bool> HostLink::read_more() {
  const std::string_view bytes = *co_await input_.read_some();
  std::vector<Message> errors;
  try {
    for (const std::string& line : reader_.feed(bytes.empty() ? "\n" : bytes)) {
      try {
        for (Message& message : Message::parse(line)) unread_.push_back(std::move(message));
      } catch (const Problem& problem) {
        const int code = problem.code == "invalid_json" ? parse_error : invalid_request;
        errors.push_back(Message::failure("null", code, problem.detail));
      }
    }
  } catch (const std::length_error& error) {
    errors.push_back(Message::failure("null", invalid_request, std::string{"cannot read "} + error.what()));
  }
  for (Message& error : errors) co_await write(std::move(error));
  co_return !bytes.empty() && !closed_;
}

Task<std::optional<std::string>> HostLink::capabilities() {
  for (bool more = true; more && unread_.empty();) more = co_await read_more();
  if (unread_.empty()) co_return std::nullopt;
  const Message& first = unread_.front();
  is_legacy_ = first.method == "initialize";
  co_return relayed_capabilities(is_legacy_ ? member_at(first.params, {"capabilities"})
                                            : member_at(first.params, {"_meta", capabilities_key}));
}

Task<> HostLink::refuse(std::string reason) {
  close();
  if (!unread_.empty() && unread_.front().is_request())
    co_await write(Message::failure(unread_.front().id, internal_error, reason));
}

Task<> HostLink::run() {
  tasks_.start(endpoint_->run(*this));
  for (bool more = !closed_; true; more = co_await read_more()) {
    for (Message& message : std::exchange(unread_, {})) take(std::move(message));
    if (!more) break;
  }
  const Instant deadline = steady_now() + last_replies_wait;
  while (!closed_ && unanswered_ > 0 && steady_now() < deadline) co_await answered_.wait(deadline);
  close();
  endpoint_->close();
  output_.close();
  co_await tasks_.join();
}

void HostLink::close() {
  closed_ = true;
  input_.cut_off();
  answered_.notify_all();
}

void HostLink::take(Message message) {
  if (const auto stray = message.is_reply() ? strays_.extract(message.id) : decltype(strays_)::node_type{}) {
    message.id = stray.mapped().id;
    return stray.mapped().reply(std::move(message));
  }
  if (message.method == "notifications/roots/list_changed") return on_roots_changed(message);
  if (message.method == "logging/setLevel") {
    log_level_ = log_levels.find(text_at(message.params, {"level"})).value_or(log_level_);
  } else if (message.method == "notifications/initialized") {
    initialized_ = true;
    for (Message& stray : std::exchange(early_strays_, {})) tasks_.start(write(std::move(stray)));
  }
  if (message.is_request()) ++unanswered_;
  endpoint_->send(std::move(message));
}

bool HostLink::pass_stray(const Message& message, ReplySender reply) {
  if (!is_legacy_ || closed_ || strays_.size() + early_strays_.size() + writing_.waiting() >= max_strays) {
    return false;
  }
  Message passed = message;
  if (message.is_request()) {
    passed.id = json::quote("upstream-" + random_token(12));
    strays_[passed.id] = {message.id, std::move(reply)};
  } else if (message.method != "notifications/message" ||
             log_levels.find(text_at(message.params, {"level"})) < log_level_) {
    return false;
  }
  if (initialized_) {
    tasks_.start(write(std::move(passed)));
  } else {
    early_strays_.push_back(std::move(passed));
  }
  return true;
}

Task<> HostLink::write(Message message) {
  const auto turn = co_await writing_.acquire();
  const std::string line = message.text() + '\n';
  if (!co_await output_.write(line)) close();
}

Task<> HostLink::receive(Message message, std::string /*request*/) {
  const bool answers = message.is_reply();
  co_await write(std::move(message));
  if (answers && unanswered_ > 0) --unanswered_;
  if (answers && unanswered_ == 0) answered_.notify_all();
}

void HostLink::end(std::string reason) {
  log::error("the session cannot go on", json::Writer{}.add("cause", "Weir " + reason));
  close();
}

}  // namespace weir::bridge
