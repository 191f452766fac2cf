#pragma once

#include "store/postgres/connection.hpp"
#include "store/transfer.hpp"

namespace weir::postgres {

// Port::read(), from one snapshot. `schema` is quoted.
Task<> read_rows(Connection& connection, std::string schema, Duration timeout, transfer::RowSink& sink);

}  // namespace weir::postgres
