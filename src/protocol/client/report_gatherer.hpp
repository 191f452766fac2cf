#pragma once

#include <functional>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/condition_variable.hpp"
#include "protocol/client/client.hpp"

namespace weir::client {

// Sends the reports that a worker's jobs make together in one request. Each gets what it would have got
// alone.
class ReportGatherer {
 public:
  // A claim that goes with some reports. `take` is called once, with no jobs if the claim has failed.
  struct Refill {
    ClaimRequest request;
    std::function<void(ClaimReply)> take;
  };
  using MakeRefill = std::function<std::optional<Refill>(std::size_t freed_slots)>;

  // Its requests run in `tasks`.
  ReportGatherer(Client& client, TaskGroup& tasks, MakeRefill make_refill)
      : client_{client}, tasks_{tasks}, make_refill_{std::move(make_refill)} {}

  // As Client::report(). It `frees_slot` if the worker has room for another job once Weir has taken it.
  Task<ReportReply> report(const Claim& claim, ReportRequest report, bool frees_slot);

 private:
  struct Member;
  using Members = std::vector<Member*>;

  Task<> collect(std::shared_ptr<Members> members);
  Task<> send(Members members, std::optional<Refill> refill);
  void finish_request();

  Client& client_;
  TaskGroup& tasks_;
  MakeRefill make_refill_;
  std::shared_ptr<Members> collecting_;
  std::size_t collected_bytes_ = 0, under_way_ = 0;
  Instant sent_at_;
  ConditionVariable changes_;
};

}  // namespace weir::client
