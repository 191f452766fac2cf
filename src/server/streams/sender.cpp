#include "server/streams/sender.hpp"

#include "platform/runtime/world.hpp"
#include "server/streams/stream_metrics.hpp"

namespace weir {
namespace {

constexpr std::size_t blob_piece_bytes = 4 * kibibyte;
// A drain cannot wait for a client that has stopped reading.
constexpr Duration patience_while_closing = 2s;

}  // namespace

Sender::Sender(Hub& hub, std::unique_ptr<net::Outlet> outlet, Signal& wake)
    : hub_{hub}, outlet_{std::move(outlet)}, wake_{wake} {
  outlet_->wake(&wake_);
}

Task<bool> Sender::send(std::string text) {
  if (outlet_->blocked() && !co_await until_unblocked()) co_return false;
  for (std::string_view rest = text; !rest.empty() && failure() == Failure::none;) {
    const auto [plain, reference] = take_part(rest);
    outlet_->write(plain);
    // The outlet has its own copy of what it could not send.
    if (rest.size() <= text.size() / 2) {
      std::string{rest}.swap(text);
      rest = text;
    }
    if (outlet_->blocked() && !co_await until_unblocked()) break;
    if (reference && !co_await send_blob(*reference)) break;
  }
  co_return failure() == Failure::none;
}

Task<bool> Sender::finish(std::string text) {
  if (!co_await send(std::move(text))) co_return false;
  outlet_->send_held();
  if (!co_await until_unblocked()) co_return false;
  outlet_->finish();
  co_return true;
}

Task<bool> Sender::send_blob(const Reference& reference) {
  for (std::size_t offset = reference.skip; offset < reference.blob.size;) {
    std::shared_ptr<const std::string> chunk;
    try {
      chunk = co_await hub_.chunks.get(reference, offset / chunk_bytes);
    } catch (const Problem&) {
      chunk = nullptr;
    }
    if (!chunk || offset % chunk_bytes >= chunk->size()) {
      failure_ = Failure::source_gone;
      co_return false;
    }
    for (auto rest = std::string_view{*chunk}.substr(offset % chunk_bytes);
         !rest.empty() && !outlet_->blocked();) {
      const std::string_view piece = rest.substr(0, blob_piece_bytes);
      outlet_->write(piece);
      rest.remove_prefix(piece.size());
      offset += piece.size();
    }
    chunk.reset();
    if (!co_await until_unblocked()) co_return false;
  }
  co_return true;
}

Task<bool> Sender::until_unblocked() {
  if (!outlet_->blocked() || failure_ != Failure::none) co_return failure() == Failure::none;
  const Instant start = steady_now();
  ++hub_.metrics.blocked;
  const auto place = hub_.blocked_senders.insert(hub_.blocked_senders.end(), &wake_);
  Instant deadline = start + hub_.settings.get()->streams.stall_timeout;
  while (outlet_->blocked() && !outlet_->closed()) {
    if (hub_.condition.closing()) deadline = std::min(deadline, steady_now() + patience_while_closing);
    if (steady_now() >= deadline) {
      failure_ = Failure::stalled;
      break;
    }
    co_await wake_.wait_until(deadline);
  }
  hub_.blocked_senders.erase(place);
  --hub_.metrics.blocked;
  const auto waited = std::chrono::ceil<Duration>(steady_now() - start);
  hub_.metrics.time_blocked.add(waited);
  blocked_for_ += waited;
  co_return failure() == Failure::none;
}

Task<> send_reply(Hub& hub, net::Exchange& exchange, net::Response response) {
  if (!has_reference(response.body)) {
    exchange.respond(std::move(response));
    co_return;
  }
  Signal wake;
  Sender sender{hub, exchange.stream(response.status, std::move(response.headers)), wake};
  co_await sender.finish(std::move(response.body));
}

}  // namespace weir
