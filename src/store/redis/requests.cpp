#include "store/redis/requests.hpp"

#include <algorithm>

#include "store/redis/codec.hpp"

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
  if (read.job) request.command.add(*read.job, user.key());
  return request;
}

Request purge_request(const Keys& keys, const User& user, const JobId& job,
                      std::span<const IndexKey> indexed) {
  auto request = Request::of(scripts().purge, keys, keys.job(job), keys.user(user), keys.log(user),
                             keys.blobs(job), keys.attachments(job), keys.job_indexes());
  request.command.add_list(index_members(indexed));
  return request;
}

ScriptCall front_call(const Keys& keys, const QueueQuery& query, std::size_t jobs) {
  Command lanes, ceilings;
  for (const Lane& lane : query.lanes) lanes.add(lane.name);
  for (const auto& [name, ceiling] : query.ceilings) {
    if (ceiling.partition.value_or(keys.partition()) == keys.partition()) ceilings.add(name, ceiling.most);
  }
  ScriptCall call{.keys = Command{keys.queue(), keys.counters()}};
  call.arguments.add(jobs).add_list(lanes).add_list(ceilings);
  return call;
}

std::vector<QueueLine> decode_front(const QueueQuery& query, Reply reply) {
  std::vector<QueueLine> lines;
  for (Reply& each : reply.items) {
    QueueLine& line = lines.emplace_back(QueueLine{query.lanes.at(each[0].count()).urgency});
    for (Reply& group : each[1].items) {
      const auto room = group[2].is_nil() ? std::nullopt : std::optional{group[2].number()};
      line.groups.push_back({std::move(group[0].text), group[1].count(), room});
    }
    std::ranges::reverse(line.groups);
    for (const Reply& job : each[2].items) line.jobs.push_back(decode_mark(job.text));
  }
  return lines;
}

}  // namespace weir::redis
