#pragma once

#include "harness/context.hpp"
#include "store/hints.hpp"

namespace weir::simulator {

// Carries the store's hints to one replica, in order. It loses, delays and doubles them.
class HintChannel {
 public:
  HintChannel(Context& context, Loop& replica_loop, std::string replica_name)
      : context_{context}, loop_{replica_loop}, name_{std::move(replica_name)} {}

  // What to give the store in place of the replica's own listener.
  Listener wrap(Listener listener);

 private:
  void pass_change(const std::shared_ptr<const Change>& change);
  void send(std::function<void()> hint);

  Context& context_;
  Loop& loop_;
  std::string name_;
  Listener listener_;
  Duration last_arrival_{};
};

}  // namespace weir::simulator
