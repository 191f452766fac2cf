#pragma once

#include <map>

#include "server/files/file_store.hpp"

namespace weir::simulated {

// What the replicas' shared file store holds, and what a test does to it.
struct MemoryFiles {
  // Apart from the fleet's marker.
  [[nodiscard]] std::size_t count() const;

  std::map<std::string, std::string> bytes;  // By id.
  Duration open_delay{};
  // While this is set, a write times out and is added to it, for the test to land.
  std::optional<std::map<std::string, std::string>> late_writes;
};

std::unique_ptr<FileStore> connect(MemoryFiles& files);

}  // namespace weir::simulated
