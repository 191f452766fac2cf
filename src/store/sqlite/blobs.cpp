#include "store/sqlite/blobs.hpp"

#include <algorithm>

namespace weir::sqlite {
namespace {

constexpr std::size_t chunks_per_erasing = 128;

// Erases the blobs that the query finds, one after another. True when it finds no more.
bool erase_blobs(Connection& db, Query next_blob, const auto& parameter) {
  std::size_t budget = chunks_per_erasing;
  while (const auto blob = db.value<std::int64_t>(next_blob, parameter)) {
    const std::size_t erased = db.run("erase_chunks", *blob, budget);
    if (erased == budget) return false;
    db.run("erase_blob", *blob);
    budget -= std::max<std::size_t>(erased, 1);
  }
  return true;
}

}  // namespace

void put_chunk(Connection& db, const JobId& job, Blob blob, std::size_t index, std::string_view bytes,
               Time now) {
  const auto number = db.value<std::int64_t>("touch_blob", job, blob.id, now + Store::unkept_blob_life);
  db.run("put_chunk", number, index, bytes);
}

std::optional<std::string> get_chunk(Connection& db, const JobId& job, Blob blob, std::size_t index) {
  return db.value<std::string>("find_chunk", job, blob.id, index);
}

void keep_blobs(Connection& db, const JobId& job, std::span<const Blob> blobs) {
  for (const Blob& blob : blobs) db.run("keep_blob", job, blob.id);
}

bool purge_blobs(Connection& db, const JobId& job) { return erase_blobs(db, "any_blob_of_job", job); }

void sweep_blobs(Connection& db, Time now) { erase_blobs(db, "any_expired_blob", now); }

}  // namespace weir::sqlite
