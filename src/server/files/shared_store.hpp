#pragma once

#include <atomic>

#include "server/files/file_store.hpp"
#include "store/store.hpp"

namespace weir {

// This replica's file store, for as long as it is known to be the one that the whole fleet uses. The first
// replica leaves a marker there and names it in a document, and the others must find it.
class SharedStore {
 public:
  SharedStore(Store& store, std::unique_ptr<FileStore> files, const Settings& settings);

  // Throws a Problem that says why there is none to use.
  Task<FileStore*> get();
  // The same, but it looks again even if all was well.
  Task<FileStore*> check();

 private:
  Task<std::string> leave_marker();

  Store& store_;
  std::string location_;
  bool is_alone_;  // SQLite serves one replica.
  std::unique_ptr<FileStore> files_;
  std::atomic<bool> is_good_ = false;
};

}  // namespace weir
