#pragma once

#include "store/redis/router.hpp"
#include "store/store.hpp"

// The calls of the scripts for logs, purging and the queue.
namespace weir::redis {

Request announce_request(const Keys& keys, const User& user, const Entry& entry);
Request read_request(const Keys& keys, const Read& read);
Request purge_request(const Keys& keys, const User& user, const JobId& job,
                      std::span<const IndexKey> indexed);
// For so many jobs, in place of the query's own number.
ScriptCall front_call(const Keys& keys, const QueueQuery& query, std::size_t jobs);
std::vector<QueueLine> decode_front(const QueueQuery& query, Reply reply);

}  // namespace weir::redis
