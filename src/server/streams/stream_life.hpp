#pragma once

#include "server/admission/condition.hpp"
#include "server/config/settings.hpp"
#include "server/streams/close_reason.hpp"

namespace weir {

// When a stream needs a keep-alive, and when Weir ends it. Moments are jittered, so that streams that began
// together do not all come back together.
class StreamLife {
 public:
  StreamLife(const StreamSettings& settings, std::optional<Instant> token_expires, Instant now);

  // Why the stream must end now, if it must.
  std::optional<CloseReason> verdict(const Condition& condition, Instant now);
  void wrote(Instant now) { keepalive_due_ = now + keepalive_; }
  [[nodiscard]] bool needs_keepalive(Instant now) const { return now >= keepalive_due_; }
  // Nothing changes before then, unless the replica's condition does.
  [[nodiscard]] Instant next_check() const { return std::min(keepalive_due_, ends_); }

 private:
  void end_by(Instant when, CloseReason reason);

  Duration keepalive_;
  Instant keepalive_due_, ends_;
  CloseReason ends_for_ = CloseReason::aged;
  bool drain_noticed_ = false;
};

}  // namespace weir
