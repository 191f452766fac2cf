#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <thread>

#include "platform/base/unique_fd.hpp"

namespace weir::sqlite {

// Starts a growing file's bytes on their way to the disk as they come, on a thread of its own. Left
// to a sync, they would go in one burst, which stalls a virtual machine for many milliseconds.
class WriteBack {
 public:
  explicit WriteBack(const std::filesystem::path& file);
  WriteBack(const WriteBack&) = delete;
  ~WriteBack();

  // The file has been written up to here. Less than before means that it is being written again from the
  // start.
  void note_end(std::int64_t bytes);

 private:
  void follow();

  UniqueFd file_;
  std::atomic<std::int64_t> pieces_ = 0;  // That have been written whole.
  std::jthread thread_{[this] { follow(); }};
};

}  // namespace weir::sqlite
