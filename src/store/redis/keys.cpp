#include "store/redis/keys.hpp"

#include <stdexcept>

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace weir::redis {
namespace {

constexpr std::size_t slots_per_partition = slot_count / partition_count;

// The first of "7.0", "7.1"… that falls in partition 7's share of the slots. Masters that split the slots
// evenly thus split the partitions evenly, which tags left to chance would not.
std::string tag_of_partition(std::size_t partition) {
  for (unsigned suffix = 0;; ++suffix) {
    std::string tag = fmt::format("{}.{}", partition, suffix);
    if (partition_of_name(tag) == partition) return tag;
  }
}

}  // namespace

std::size_t slot_of_tag(std::string_view tag) {
  boost::crc_xmodem_t crc;
  crc.process_bytes(tag.data(), tag.size());
  return crc.checksum() % slot_count;
}

std::size_t partition_of_name(std::string_view name) { return slot_of_tag(name) / slots_per_partition; }

Keys::Keys(std::string_view prefix, unsigned database, std::size_t partition) : partition_{partition} {
  const std::string tag = tag_of_partition(partition);
  slot_ = slot_of_tag(tag);
  stem_ = fmt::format("{}:{{{}}}:", prefix, tag);
  // Channels, unlike keys, are shared by all of a server's databases.
  channel_stem_ = fmt::format("{}{}:", stem_, database);
}

KeySpace::KeySpace(std::string_view prefix, unsigned database) {
  if (prefix.empty() || prefix.find_first_of(std::string_view{"{}\0", 3}) != std::string_view::npos) {
    throw std::runtime_error{"the Redis key prefix must not be empty, or hold { or }"};
  }
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    partitions_.emplace_back(prefix, database, partition);
  }
}

}  // namespace weir::redis
