#pragma once

#include "store/commit.hpp"
#include "store/postgres/pipeline.hpp"

// Ordered lists, which all lie in one table. The first letter of a list's name says what it is.
namespace weir::postgres {

inline std::string index_list(std::string_view index_name) { return std::string{'i'}.append(index_name); }
// Its members are a `j` and a job's id at its time, or a `g` and a group's name at its turn.
inline std::string queue_list(std::string_view path) { return std::string{'q'}.append(path); }
// The user's unfinished jobs that have progress, each at the number of its cursor.
inline std::string progress_list(const User& user) { return 'p' + user.key(); }

struct Member {
  std::string list;
  std::size_t partition = 0;
  std::int64_t position = 0;
  std::string name;
  auto operator<=>(const Member&) const = default;

  // An index has a floor in each partition, and any other list has one in all.
  [[nodiscard]] std::size_t shard() const { return list.starts_with('i') ? partition : 0; }

  static Member of(std::size_t partition, const IndexKey& key);
  static Member of_progress(const User& user, const JobId& job, std::uint64_t cursor);
};

using MemberColumns = Columns<Bytes, Int, Bytes, Int>;
inline void add_member(MemberColumns& columns, const Member& member) {
  columns.add(member.list, member.position, member.name, member.partition);
}

// What a batch knows of the lists, and what it changes in them.
class Lists {
 public:
  // These three come before the lookup. Only what was wanted can be asked about afterwards.
  void want_member(Member member) { known_.try_emplace(std::move(member)); }
  void want_emptiness(std::size_t partition, std::string list) {
    samples_.try_emplace({std::move(list), partition}, 1);
  }
  // After all of those.
  void expect_removal(std::size_t partition, const std::string& list);
  [[nodiscard]] bool wants_emptiness() const { return !samples_.empty(); }
  void look_up(Pipeline& pipeline);

  [[nodiscard]] bool contains(const Member& member) const { return known_.at(member).now; }
  [[nodiscard]] bool is_empty(std::size_t partition, const std::string& list) const;
  void add(Member member) { set(std::move(member), true); }
  void remove(Member member) { set(std::move(member), false); }

  void store(Pipeline& pipeline) const;
  // Calls `visit` with each member that store() removes.
  void each_removed(const std::function<void(const Member&)>& visit) const;

 private:
  struct Presence {
    std::optional<bool> stored;  // If it is known.
    bool now = false;
  };

  void set(Member member, bool is_present) { known_[std::move(member)].now = is_present; }

  std::map<Member, Presence> known_;
  // How many members to look up: one more than the batch may remove, which is enough to tell if it is empty.
  std::map<std::pair<std::string, std::size_t>, std::size_t> samples_;
};

}  // namespace weir::postgres
