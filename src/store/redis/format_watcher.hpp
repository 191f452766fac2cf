#pragma once

#include "store/redis/router.hpp"
#include "store/remote/clock.hpp"

namespace weir::redis {

inline constexpr unsigned format_version = 2;

// Once a second, sets the clock and reads each partition's format marker. A marker is the format's version
// and a random number, so every replica can tell that a partition was emptied, whichever of them marks it
// again. While a partition is being migrated, its marker has a third word.
class FormatWatcher {
 public:
  FormatWatcher(Router& router, const KeySpace& keys, remote::Clock& clock, const RedisOptions& options,
                std::function<void()> on_emptied);

  // Migrates what is in an older format. Throws a Problem. Either way, stop() must follow.
  Task<> start(TaskGroup& tasks);
  void stop() { stop_.notify(); }
  Task<Time> read_clock(std::size_t partition);

 private:
  Task<> keep_looking();
  Task<> look();
  Task<> set_clock();
  Task<> check_marker(const Keys& keys);
  Task<> migrate(std::vector<std::string> markers);
  Task<std::string> read_marker(const Keys& keys);
  Task<std::string> replace_marker(const Keys& keys, std::string expected, std::string marker);
  [[noreturn]] void halt(std::string cause);

  Router& router_;
  const KeySpace& keys_;
  remote::Clock& clock_;
  const RedisOptions& options_;
  std::function<void()> on_emptied_;
  std::array<std::string, partition_count> markers_;
  bool emptied_ = false;
  Signal stop_;
};

}  // namespace weir::redis
