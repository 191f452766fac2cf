#pragma once

#include <span>
#include <variant>

#include "store/postgres/job_rows.hpp"
#include "store/postgres/news.hpp"
#include "store/postgres/queue_changes.hpp"

namespace weir::postgres {

struct Announcement {
  User user;
  Entry entry;
};

struct Purge {
  User user;
  JobId id;
  std::vector<IndexKey> indexed;
};

struct Broadcast {
  std::string message;
};

// A Statement is one that has no conditions, and gives a bool if it gives anything.
using Operation = std::variant<Commit, Announcement, Purge, Broadcast, Statement>;

struct Write {
  Operation operation;
  Committed committed;  // Of a commit.
  bool answer = false;  // Of a purge or a statement.
};

// Decides one transaction's writes. It looks up all that their conditions need, takes them through in order
// while the transaction holds their partitions, and stores what they come to, with one statement for each
// table. So a hundred jobs of one user change that user's log, counters and turn once. It does no I/O itself.
class Batch {
 public:
  explicit Batch(std::span<Write* const> writes) : writes_{writes} {}

  void look_up(Pipeline& pipeline);
  // Once the lookups have been answered. `number` rises from one batch to the next.
  void decide(std::int64_t term, std::int64_t number);
  void store(Pipeline& pipeline);

  void each_removed(const std::function<void(const Member&)>& visit) const;

  News news;

 private:
  void want(const Commit& commit);
  void reserve_entries();
  Committed check_conditions(const Commit& commit);
  Committed commit(const Commit& commit);
  std::int64_t& counter(std::size_t partition, const CounterChange& change);
  void write_job(const JobWrite& write);
  Change add_to_log(const User& user, const JobId& job, std::vector<Entry> entries);
  void store_purges(Pipeline& pipeline);

  std::span<Write* const> writes_;
  std::int64_t term_ = 0;
  JobRows jobs_;
  Registers registers_;
  Decoded<Log> logs_{registers_};
  Decoded<Totals> totals_{registers_};
  Lists lists_;
  QueueChanges queue_{registers_, lists_};
  Columns<Bytes, Bytes, Int, Int, Int, bool, Int, Bytes, Bytes> entries_;
  std::vector<Write*> purges_;
};

}  // namespace weir::postgres
