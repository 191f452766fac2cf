#include "server/files/downloads.hpp"

#include "platform/log/log.hpp"

namespace weir {

Task<std::unique_ptr<ByteSource>> open_file(Files& files, const JobId& job, const JobFile& file,
                                            net::ByteRange range) {
  FileStore* store = co_await files.store.get();
  if (auto bytes = co_await store->open(file.id, range)) co_return bytes;
  // The job may have been erased since it was loaded, or the file replaced.
  const Job now = co_await files.jobs.records.get(job);
  if (std::ranges::count(now.files, file) + std::ranges::count(now.input_files, file) == 0)
    throw store_problem("store_busy", "the file has just been replaced");
  co_await files.store.check();
  log::warn("a job's file is missing from the file store", json::Writer{}.add("file", file.id));
  throw Problem{410, "file_lost", "the job lists this file, but the file store no longer has it"};
}

}  // namespace weir
