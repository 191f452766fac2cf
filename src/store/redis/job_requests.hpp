#pragma once

#include "store/redis/router.hpp"

// The calls of the scripts that write and read jobs, with their arguments in the order in which they take
// them.
namespace weir::redis {

Request commit_request(const Keys& keys, const Commit& commit);
Committed decode_committed(const Reply& reply);

Request append_request(const Keys& keys, const Append& append);
Appended decode_appended(const Reply& reply);

Request announce_request(const Keys& keys, const User& user, const Entry& entry);
Request read_request(const Keys& keys, const Read& read);
Request purge_request(const Keys& keys, const Job& job);
// For the ids of the partition's next `limit` claims.
Request ready_request(const Keys& keys, const ReadyQuery& query, std::size_t limit);

}  // namespace weir::redis
