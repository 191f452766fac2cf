#pragma once

#include <thread>

#include "store/sqlite/connection.hpp"
#include "store/sqlite/operation_queue.hpp"

namespace weir::sqlite {

// A thread that does reads until their queue closes. A group shares one snapshot, taken after the group was
// queued, so it has every write that its callers have heard of.
class Reader {
 public:
  Reader(const std::filesystem::path& path, OperationQueue& queue);
  Reader(const Reader&) = delete;
  ~Reader() { queue_.close(); }

 private:
  void serve();
  void read(const Group& group);

  OperationQueue& queue_;
  Connection db_;
  std::jthread thread_;
};

}  // namespace weir::sqlite
