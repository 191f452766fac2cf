#pragma once

#include <map>

#include "store/redis/node.hpp"
#include "store/redis/topology.hpp"
#include "store/remote/backlog.hpp"

namespace weir::redis {

// A command whose keys all lie in one partition.
struct Request {
  std::size_t partition = 0;
  Command command;
  Access access = Access::read;
  const Script* script = nullptr;   // To load, should Redis have forgotten it.
  bool durable = false;             // Its reply waits for the replicas, and it is not sent if one is missing.
  std::function<void()> on_answer;  // Called before that wait.

  // A call of the script, to whose command the caller adds the arguments.
  static Request of(const Script& script, const Keys& partition, const auto&... keys) {
    return {partition.partition(), script.with_keys(keys...), script.access, &script};
  }
};

// Takes each request to its partition's master, and follows the masters as they change. A request is sent
// again only when Redis has said that it did not run it.
class Router {
 public:
  Router(Dialer& dialer, const KeySpace& keys, const RedisOptions& options, remote::Backlog& backlog);

  // Connects to every master, or throws Unavailable. Either way, stop() must follow.
  Task<> start();
  void stop();
  // Refuses every request from now on.
  void halt(Failure why) { halted_ = std::move(why); }

  // Never gives an error reply: throws store_unavailable, store_full or store_busy.
  Task<Reply> call(Request request);
  // For a caller that holds its own place in the backlog.
  Task<Reply> call_since(Instant began, Request request);
  // Throws unless the partition's replicas answer, or its master is known to need none.
  Task<> confirm_replicas(std::size_t partition);
  Task<std::vector<Reply>> call_all(std::vector<Request> requests);

  [[nodiscard]] std::shared_ptr<Node> master_of(std::size_t partition) const {
    return masters_.at(partition);
  }
  // A write that changes nothing of worth, and is answered with `token`.
  [[nodiscard]] Request trial_write(std::size_t partition, std::string_view token) const;
  // Says that the placement seems to be out of date.
  void doubt();

 private:
  struct Known {
    std::shared_ptr<Node> node;
    Instant last_needed;
  };

  static Task<> await_fitness(const Node& node, Instant deadline);
  Task<> follow_masters();
  void place(const Placement& placement);
  std::shared_ptr<Node> node_at(const Address& address, std::size_t partition);
  static bool can_decide(const Node& node, const Request& request);
  static void admit(const Node& node, const Request& request);
  [[noreturn]] void refuse(const Reply& error);

  Dialer& dialer_;
  const KeySpace& keys_;
  const RedisOptions& options_;
  remote::Backlog& backlog_;
  std::unique_ptr<Topology> topology_;
  std::map<Address, Known> nodes_;
  std::array<std::shared_ptr<Node>, partition_count> masters_;
  std::optional<Failure> halted_;
  bool in_doubt_ = false, stopped_ = false;
  Signal wake_;
};

}  // namespace weir::redis
