#pragma once

#include "fleet/store_server.hpp"

namespace weir::simulator {

// A replica's process, as its connection to the store can affect it.
struct StoreClient {
  std::string name;
  SimulatedHost& host;
  Loop& loop;
  std::function<void()> crash;
  Duration cut_off_until{};
};

// The store as one replica reaches it: over a connection on which calls take time, fail and lose replies.
std::unique_ptr<Store> link_to_store(Context& context, StoreServer& server, StoreClient& client);

}  // namespace weir::simulator
