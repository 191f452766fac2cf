#pragma once

#include "store/sqlite/connection.hpp"

namespace weir::sqlite {

// The version of the stored format, which is 0 for an empty database. Throws if the database is another
// program's or a newer Weir's.
std::size_t format_version(Connection& db);

// Creates the tables, or brings them up to date, in one transaction.
void migrate(Connection& db);

}  // namespace weir::sqlite
