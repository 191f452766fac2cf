#include "store/redis/requests.hpp"

#include "store/redis/codec.hpp"
#include "store/redis/job_hash.hpp"

namespace weir::redis {

Request announce_request(const Keys& keys, const User& user, const Entry& entry) {
  auto request = Request::of(scripts().announce, keys, keys.user(user), keys.log(user), keys.announced(user));
  request.durable = true;
  add_entry(request.command.add(Store::max_user_entries, keys.user_channel(user)), entry);
  return request;
}

Request read_request(const Keys& keys, const Read& read) {
  const User& user = read.user;
  auto request = Request::of(read.job ? scripts().read_job : scripts().read_user, keys, keys.user(user),
                             keys.log(user), read.job ? keys.job(*read.job) : keys.progress(user));
  request.command.add(read.after, read.max_bytes);
  if (read.job) add_holder(request.command.add(*read.job), user);
  return request;
}

Request purge_request(const Keys& keys, const User& user, const JobId& job,
                      std::span<const IndexKey> indexed) {
  auto request = Request::of(scripts().purge, keys, keys.job(job), keys.user(user), keys.log(user),
                             keys.blobs(job), keys.attachments(job), keys.job_indexes());
  request.command.add_list(index_members(indexed));
  return request;
}

}  // namespace weir::redis
