#pragma once

#include <atomic>

#include "platform/runtime/concurrency.hpp"
#include "tools/migrate/tally.hpp"

namespace weir::migrate {

using RowCount = std::atomic<std::uint64_t>;

// The source or the target. Its port runs on a loop of its own, which it may block, and its errors say which
// of the two they are about.
class Side {
 public:
  Side(std::string name, transfer::Port& port) : name_{std::move(name)}, port_{port} {}

  Task<bool> connect() { return call(port_.connect()); }
  Task<> open() { return call(port_.open()); }
  Task<> close() { return call(port_.close()); }
  Task<> read(transfer::RowSink& sink) { return call(port_.read(sink)); }
  Task<> write(std::span<const transfer::Row> rows) { return call(port_.write(rows)); }
  Task<> clear() { return call(port_.clear()); }
  Task<std::size_t> inbox_size() { return call(port_.inbox_size()); }
  Task<std::string> mark() { return call(port_.mark()); }
  Task<> set_mark(std::string value) { return call(port_.set_mark(std::move(value))); }

  // Throws if a replica has given a heartbeat within the lease.
  Task<> require_idle(Duration lease);
  // Of all but the mark. Each row adds one to `done`.
  Task<Tally> tally(RowCount& done);

 private:
  template <typename T>
  Task<T> call(Task<T> task) {
    try {
      co_return co_await run_on(*loop_, std::move(task));
    } catch (...) {
      rethrow_named();
    }
  }
  [[noreturn]] void rethrow_named() const;

  std::string name_;
  transfer::Port& port_;
  std::unique_ptr<Loop> loop_ = start_loop("weir-migrate");
};

}  // namespace weir::migrate
