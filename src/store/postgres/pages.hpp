#pragma once

#include "store/postgres/rows.hpp"
#include "store/store.hpp"

// Reads of logs and indexes, as statements and from their rows.
namespace weir::postgres {

Statement read_statement(const Read& read);
Page page_of(const Read& read, const Rows& rows);

Statement scan_statement(const Scan& scan);
std::vector<IndexEntry> index_entries_of(const Rows& rows);

}  // namespace weir::postgres
