#pragma once

#include "store/queue.hpp"
#include "store/redis/keys.hpp"
#include "store/redis/scripts.hpp"

// The members of a partition's queue, as queue.lua describes them, and the calls that name them.
namespace weir::redis {

inline constexpr std::string_view last_turn_field = "#turn";

struct PlacedMember {
  std::string path;
  QueueMember member;
};
std::string encode_turn(std::int64_t turn);
std::string encode_queue_member(const PlacedMember& placed);
PlacedMember decode_queue_member(std::string_view text);

// The job's member, the number of its groups, and the path that holds it. Then, outwards, each group's name
// and the path that holds that.
void add_queue_place(Command& command, const QueuePlace& place);

// For so many jobs, in place of the query's own number.
ScriptCall front_call(const Keys& keys, const QueueQuery& query, std::size_t jobs);
std::vector<QueueLine> decode_front(const QueueQuery& query, const Reply& reply);

}  // namespace weir::redis
