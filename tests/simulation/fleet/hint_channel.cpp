#include "fleet/hint_channel.hpp"

#include "store/logs.hpp"

namespace weir::simulator {
namespace {

// The real engines leave them out too, though only from a larger size.
std::shared_ptr<const Change> without_large_events(std::shared_ptr<const Change> change) {
  if (line_bytes(change->entries) < 10'000) return change;
  auto lighter = std::make_shared<Change>(*change);
  lighter->entries.clear();
  return lighter;
}

}  // namespace

Listener HintChannel::wrap(Listener listener) {
  listener_ = std::move(listener);
  return {
      .changed = [this](const std::shared_ptr<const Change>& change) { pass_change(change); },
      .missed = [this](const std::optional<User>& user) { send([this, user] { listener_.missed(user); }); },
      .work_ready =
          [this] {
            if (!context_.strikes(Fault::hint_lost, 0.05, name_)) send(listener_.work_ready);
          },
      .broadcast =
          [this](std::string_view message) {
            if (context_.strikes(Fault::hint_lost, 0.05, name_)) return;
            send([this, text = std::string{message}] { listener_.broadcast(text); });
          }};
}

void HintChannel::pass_change(const std::shared_ptr<const Change>& change) {
  if (context_.strikes(Fault::hint_lost, 0.05, name_)) {
    // An engine owns up to a loss within a few seconds. Later hints may come first.
    context_.after(context_.dice.between(10ms, 3s),
                   [this] { send([this] { listener_.missed(std::nullopt); }); });
    return;
  }
  const auto hint = [this, carried = without_large_events(change)] { listener_.changed(carried); };
  send(hint);
  if (context_.strikes(Fault::hint_doubled, 0.05, name_)) send(hint);
}

void HintChannel::send(std::function<void()> hint) {
  const Duration delay = context_.strikes(Fault::hint_late, 0.03, name_) ? context_.dice.between(5ms, 1s)
                                                                         : context_.dice.between(50us, 1ms);
  const Duration now = context_.simulation.elapsed();
  last_arrival_ = std::max(last_arrival_, now + delay);
  const Loop::Scope scope{*context_.loop};
  context_.after(last_arrival_ - now, [this, hint = std::move(hint)] { loop_.post(hint); });
}

}  // namespace weir::simulator
