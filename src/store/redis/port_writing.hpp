#pragma once

#include "store/redis/router.hpp"
#include "store/transfer.hpp"

namespace weir::redis {

// Port::write(), as one call of import.lua for each partition that the rows concern.
std::vector<Request> import_requests(const KeySpace& keys, std::span<const transfer::Row> rows);

}  // namespace weir::redis
