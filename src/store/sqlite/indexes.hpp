#pragma once

#include "store/filing.hpp"
#include "store/sqlite/connection.hpp"

// Shelves and counters.
namespace weir::sqlite {

void move_on_shelves(Connection& db, const Job& job, const Refiling& refiling);
bool shelf_is_empty(Connection& db, std::size_t partition, const std::string& shelf);
std::vector<ShelfMark> scan(Connection& db, const Scan& scan);

std::int64_t read_counter(Connection& db, std::size_t partition, const std::string& name);
bool passes_ceiling(Connection& db, std::size_t partition, const CounterChange& change);
void count(Connection& db, std::size_t partition, const CounterChange& change);
void count_bytes(Connection& db, const User& user, std::int64_t delta);
std::map<std::string, std::int64_t> census(Connection& db);

}  // namespace weir::sqlite
