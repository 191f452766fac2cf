#pragma once

#include "store/sqlite/connection.hpp"
#include "store/transfer.hpp"

// Between the tables and the rows of store/transfer.hpp. The journal must be empty.
namespace weir::sqlite {

Task<> read_rows(Connection& db, transfer::RowSink& sink);
void write_row(Connection& db, const transfer::Row& row);

}  // namespace weir::sqlite
