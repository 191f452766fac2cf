#pragma once

#include "store/contract/harness.hpp"

namespace weir::contract {

// A store whose answers are given as text. It leaves out what the seams leave to an engine: the ids of
// epochs, which entries are joined, where a page or a purge stops, and the queue's order between partitions.
class Witness : public Harness {
 public:
  // Sends them together.
  std::string commit(const std::vector<Commit>& commits);
  std::string load(const User& user, const JobId& job);
  std::string read_to_end(Read read);
  std::string purge_whole(const User& user, const JobId& job, const std::vector<IndexKey>& indexed);
  std::string front(QueueQuery query);
  // Backs the data up and restores it, so that nothing is answered from what the store kept in memory.
  void restore();

  // What listeners have heard since forget_hints(), in each user's order.
  std::string hints();
  void forget_hints();
  [[nodiscard]] bool has_heard_of_work() const { return heard_of_work_; }

 private:
  // Epochs are numbered as they are first seen.
  Cursor renumbered(const User& user, Cursor cursor);
  std::string events_after(const User& user, std::uint64_t after, std::span<const Entry> entries);

  std::map<User, std::vector<std::uint64_t>> epochs_;
  std::map<User, std::vector<Change>> changes_;
  std::vector<std::string> broadcasts_;
  bool heard_of_work_ = false;
};

}  // namespace weir::contract
