#pragma once

#include <span>

#include "store/sqlite/connection.hpp"
#include "store/store.hpp"

namespace weir::sqlite {

void put_chunk(Connection& db, const JobId& job, Blob blob, std::size_t index, std::string_view bytes,
               Time now);
std::optional<std::string> get_chunk(Connection& db, const JobId& job, Blob blob, std::size_t index);
void keep_blobs(Connection& db, const JobId& job, std::span<const Blob> blobs);

// These erase a bounded number of chunks. The first is true when the job has no more.
bool purge_blobs(Connection& db, const JobId& job);
void sweep_blobs(Connection& db, Time now);

}  // namespace weir::sqlite
