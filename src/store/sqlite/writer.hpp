#pragma once

#include <span>
#include <thread>

#include "store/sqlite/checkpointer.hpp"
#include "store/sqlite/journal.hpp"
#include "store/sqlite/operation_queue.hpp"
#include "store/sqlite/sqlite_store.hpp"

namespace weir::sqlite {

// The one thread that writes, until its queue closes. All that queued up during one commit shares the next.
class Writer {
 public:
  // `after_group` runs between a group's Work::committed and its callers.
  Writer(Connection db, const SqliteOptions& options, OperationQueue& queue, Journal& journal,
         std::function<void()> after_group);
  Writer(const Writer&) = delete;
  ~Writer() { queue_.close(); }

 private:
  using Operations = std::span<Operation* const>;

  void serve();
  void write(Group group);
  void file_in_a_lull();
  void pace_syncs();
  void file_journal();
  std::exception_ptr transact(Operations operations, Query begin = "begin_writing");
  // Why only essential writes may be done now, if that is so.
  std::exception_ptr shortage();
  bool disk_is_low();
  void report(const std::exception_ptr& error);

  const SqliteOptions options_;
  OperationQueue& queue_;
  Journal& journal_;
  std::function<void()> after_group_;
  Connection db_;
  Checkpointer checkpointer_;
  Instant disk_checked_, last_report_, no_lull_filing_until_;
  Time syncs_paid_until_;  // By the steady clock.
  bool disk_was_low_ = false;
  std::jthread thread_;
};

}  // namespace weir::sqlite
