#pragma once

#include "store/redis/key_scan.hpp"
#include "store/transfer.hpp"

namespace weir::redis {

// Port::read(). `scan` must not have begun: it is copied for each pass over the keys.
Task<> read_rows(Router& router, const KeyScan& scan, transfer::RowSink& sink);

}  // namespace weir::redis
