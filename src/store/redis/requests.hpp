#pragma once

#include "store/redis/router.hpp"
#include "store/store.hpp"

// The calls of the scripts for logs and for purging.
namespace weir::redis {

Request announce_request(const Keys& keys, const User& user, const Entry& entry);
Request read_request(const Keys& keys, const Read& read);
Request purge_request(const Keys& keys, const User& user, const JobId& job,
                      std::span<const IndexKey> indexed);

}  // namespace weir::redis
