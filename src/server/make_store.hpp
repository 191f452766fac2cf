#pragma once

#include "server/config/settings.hpp"
#include "store/store.hpp"
#include "store/transfer.hpp"

namespace weir {

// The engine that `store.url` names, not yet opened.
std::unique_ptr<Store> make_store(const StoreSettings& settings);
// The same engine's port, for moving the store.
std::unique_ptr<transfer::Port> make_port(const StoreSettings& settings);

}  // namespace weir
