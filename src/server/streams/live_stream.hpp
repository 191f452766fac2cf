#pragma once

#include "server/streams/delivery_notes.hpp"
#include "server/streams/encoding.hpp"
#include "server/streams/pacer.hpp"
#include "server/streams/pending_watch.hpp"
#include "server/streams/sender.hpp"
#include "server/streams/stream_life.hpp"
#include "server/streams/streams.hpp"

namespace weir {

// An open SSE or NDJSON stream: a reader, a socket, and the loop between them. There may be a great many,
// nearly all idle, so it keeps nothing of the request that opened it.
class LiveStream {
 public:
  LiveStream(Hub& hub, std::unique_ptr<Reader> reader, Streams::Ticket ticket, Encoding encoding,
             std::unique_ptr<net::Outlet> outlet, std::optional<Instant> token_expires, bool paced,
             PendingWatch pending);

  // `opening` goes out first.
  static Task<> run(std::unique_ptr<LiveStream> stream, std::string opening);

 private:
  static Task<> take_turns(std::unique_ptr<LiveStream> stream, Task<bool> opening);
  auto next_turn();
  Task<std::optional<CloseReason>> take_turn();
  Task<CloseReason> close(CloseReason reason);
  [[nodiscard]] std::string farewell(CloseReason reason) const;
  [[nodiscard]] CloseReason failure_reason() const;

  Hub& hub_;
  std::unique_ptr<Reader> reader_;
  Streams::Ticket ticket_;
  Sender sender_;
  StreamNotes notes_{hub_.metrics};
  std::unique_ptr<Pacer> pacer_;
  PendingWatch pending_;
  [[no_unique_address]] StreamLife life_;  // The rest fits in its padding.
  Encoding encoding_;
  bool told_of_overload_ = false, store_down_ = false;
};

}  // namespace weir
