#pragma once

#include "store/postgres/lists.hpp"
#include "store/postgres/registers.hpp"

namespace weir::postgres {

// What a batch does to the queue. A job is a member of its innermost group's list. A group is a member of
// each list under which it holds a job, and its register says which those are.
class QueueChanges {
 public:
  static constexpr int turn_bits = 20;  // Far more turns than one batch can give.

  QueueChanges(Registers& registers, Lists& lists) : registers_{registers}, lists_{lists} {}

  void want(const Commit& commit);
  // `batch` rises from one batch to the next, in all partitions.
  void begin(std::int64_t batch) { last_turn_ = batch << turn_bits; }
  // Whether there may be new work.
  bool apply(const Commit& commit);
  // Brings the registers and lists up to date.
  void finish();

 private:
  Group& group(std::size_t partition, const std::string& name);
  void count(std::size_t partition, const QueuePlace& place, std::int64_t delta);

  Registers& registers_;
  Lists& lists_;
  std::map<std::pair<std::size_t, std::string>, Group> groups_;
  std::int64_t last_turn_ = 0;
};

}  // namespace weir::postgres
