#pragma once

#include <vector>

#include "platform/base/text.hpp"
#include "rules/user.hpp"

namespace weir::redis {

inline constexpr std::size_t slot_count = 16384;
// The Cluster slot of a hash tag, which is given without its braces.
std::size_t slot_of_tag(std::string_view tag);

// For what belongs to no user: a collection, a presence set, a rate.
std::size_t partition_of_name(std::string_view name);

// The names of one partition's keys and channels. They share a hash tag, so one script can use them all.
// They are part of the stored format, and docs/redis.md says what each holds.
class Keys {
 public:
  Keys(std::string_view prefix, unsigned database, std::size_t partition);

  [[nodiscard]] std::size_t partition() const { return partition_; }
  [[nodiscard]] std::size_t slot() const { return slot_; }
  // How every key begins.
  [[nodiscard]] const std::string& stem() const { return stem_; }

  [[nodiscard]] std::string format() const { return concat(stem_, "format"); }
  [[nodiscard]] std::string check() const { return concat(stem_, "check"); }
  [[nodiscard]] std::string replicas() const { return concat(stem_, "replicas"); }
  [[nodiscard]] std::string job_indexes() const { return concat(stem_, "shelves"); }
  [[nodiscard]] std::string queue() const { return concat(stem_, "lanes"); }
  [[nodiscard]] std::string groups() const { return concat(stem_, "groups"); }
  [[nodiscard]] std::string format_1_queue() const { return concat(stem_, "queue"); }
  [[nodiscard]] std::string never() const { return concat(stem_, "never"); }
  [[nodiscard]] std::string counters() const { return concat(stem_, "counters"); }
  [[nodiscard]] std::string totals() const { return concat(stem_, "census"); }
  [[nodiscard]] std::string expiring() const { return concat(stem_, "expiring"); }

  [[nodiscard]] std::string job(const JobId& id) const { return concat(stem_, id); }
  [[nodiscard]] std::string attachments(const JobId& id) const { return concat(stem_, "attachments:", id); }
  [[nodiscard]] std::string blobs(const JobId& id) const { return concat(stem_, "blobs:", id); }

  [[nodiscard]] std::string user(const User& user) const { return concat(stem_, "user:", user.key()); }
  [[nodiscard]] std::string log(const User& user) const { return concat(stem_, "log:", user.key()); }
  [[nodiscard]] std::string progress(const User& user) const {
    return concat(stem_, "progress:", user.key());
  }
  [[nodiscard]] std::string announced(const User& user) const {
    return concat(stem_, "announced:", user.key());
  }

  [[nodiscard]] std::string documents(const std::string& name) const {
    return concat(stem_, "documents:", name);
  }
  [[nodiscard]] std::string presence_set(const std::string& name) const {
    return concat(stem_, "board:", name);
  }
  [[nodiscard]] std::string lone_number(const std::string& name) const {
    return concat(stem_, "rate:", name);
  }

  [[nodiscard]] std::string user_channel(const User& user) const {
    return concat(channel_stem_, "user:", user.key());
  }
  [[nodiscard]] std::string work_channel() const { return concat(channel_stem_, "work"); }
  [[nodiscard]] std::string broadcast_channel() const { return concat(channel_stem_, "broadcast"); }

 private:
  std::size_t partition_, slot_;
  std::string stem_, channel_stem_;
};

class KeySpace {
 public:
  // Throws std::runtime_error for a prefix that would break the hash tags.
  KeySpace(std::string_view prefix, unsigned database);

  const Keys& operator[](std::size_t partition) const { return partitions_.at(partition); }
  [[nodiscard]] const Keys& of(const User& user) const { return (*this)[partition_of(user)]; }
  [[nodiscard]] const Keys& of_name(std::string_view name) const { return (*this)[partition_of_name(name)]; }
  // Text that cannot be a job's id is looked for, and not found, in the first partition.
  [[nodiscard]] const Keys& of_job(const JobId& id) const {
    return (*this)[partition_of_job(id).value_or(0)];
  }

  [[nodiscard]] auto begin() const { return partitions_.begin(); }
  [[nodiscard]] auto end() const { return partitions_.end(); }

 private:
  std::vector<Keys> partitions_;
};

}  // namespace weir::redis
