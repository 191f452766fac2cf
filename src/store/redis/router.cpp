#include "store/redis/router.hpp"

#include <algorithm>

#include "platform/runtime/world.hpp"

namespace weir::redis {
namespace {

constexpr Duration discovery_interval = 500ms;
constexpr Duration discovery_pause = 50ms;  // The least between two, however often doubts come.
constexpr Duration first_retry_pause = 1ms, longest_retry_pause = 50ms;
// A replica that was started along with its master tries to connect once a second.
constexpr Duration replica_patience = 3s;

Problem store_full() { return store_problem("store_full", "Redis is short of memory"); }

}  // namespace

Router::Router(Dialer& dialer, const KeySpace& keys, const RedisOptions& options, remote::Backlog& backlog)
    : dialer_{dialer},
      keys_{keys},
      options_{options},
      backlog_{backlog},
      topology_{Topology::make(dialer, keys)} {}

Task<> Router::start() {
  place(co_await topology_->discover(false));
  const Instant deadline = steady_now() + replica_patience;
  for (const auto& node : masters_) co_await await_fitness(*node, deadline);
  dialer_.tasks.start(follow_masters());
}

Task<> Router::await_fitness(const Node& node, Instant deadline) {
  for (;; co_await sleep_for(first_retry_pause)) {
    if (node.starting()) continue;
    const std::string server = node.address().text();
    if (!node.up()) throw Unavailable{node.failure()->at(server)};
    if (!node.replication()->surveyed()) continue;
    if (const auto& obstacle = node.replication()->obstacle(); obstacle && obstacle->lasting) {
      throw Unavailable{obstacle->at(server)};
    }
    const auto objection = node.objection_to_start();
    if (!objection) co_return;
    if (steady_now() >= deadline) throw Unavailable{objection->at(server)};
  }
}

void Router::stop() {
  stopped_ = true;
  halt({"the store is closed"});
  wake_.notify();
  topology_->close();
  for (const auto& [address, known] : nodes_) known.node->stop();
}

Task<Reply> Router::call(Request request) {
  remote::Backlog::Ticket ticket{backlog_, request.access};
  Reply reply = co_await call_since(ticket.issued(), std::move(request));
  ticket.succeeded();
  co_return reply;
}

Task<Reply> Router::call_since(Instant began, Request request) {
  std::optional<Address> asked;  // Where an ASK has sent this request.
  bool load_script = false;
  for (Duration pause = first_retry_pause;; pause = std::min(2 * pause, longest_retry_pause)) {
    if (halted_) throw Unavailable{*halted_};
    const auto node = asked ? node_at(*asked, request.partition) : masters_[request.partition];
    if (can_decide(*node, request)) {
      admit(*node, request);
      const auto connection = node->connection();
      const auto replication = node->replication();
      if (load_script) connection->send(request.script->load());
      if (asked) connection->send(Command{"ASKING"});
      Reply reply = co_await connection->call(request.command);
      if (!reply.is_error()) {
        if (request.on_answer) request.on_answer();
        if (request.durable) co_await replication->confirm();
        co_return reply;
      }

      const std::string_view code = reply.error_code();
      if (code == "NOSCRIPT" && request.script != nullptr && !load_script) {
        load_script = true;
        continue;
      }
      asked.reset();
      if (code == "ASK") {
        asked = redirect_target(reply.text, node->address());
      } else if (code == "MOVED" && dialer_.url.mode == Mode::cluster && !stopped_) {
        masters_[request.partition] =
            node_at(redirect_target(reply.text, node->address()), request.partition);
        doubt();
      } else if (code != "TRYAGAIN") {
        refuse(reply);
      }
    }
    if (steady_now() - began > options_.timeout) {
      throw Unavailable{{"the data is moving from one server to another"}};
    }
    co_await sleep_for(pause);
  }
}

Task<> Router::confirm_replicas(std::size_t partition) {
  const auto node = masters_.at(partition);
  const auto replication = node->up() ? node->replication() : nullptr;
  if (replication) co_await replication->confirm();
}

Task<std::vector<Reply>> Router::call_all(std::vector<Request> requests) {
  std::vector<Task<Reply>> calls;
  calls.reserve(requests.size());
  for (Request& request : requests) calls.push_back(call(std::move(request)));
  return all(std::move(calls));
}

bool Router::can_decide(const Node& node, const Request& request) {
  return node.up() ? !request.durable || node.replication()->surveyed() : !node.starting();
}

void Router::admit(const Node& node, const Request& request) {
  const Access access = request.access;
  if (!node.up()) throw Unavailable{*node.failure()};
  if (const auto& obstacle = node.replication()->obstacle(); obstacle && request.durable) {
    throw Unavailable{*obstacle};
  }
  if (access == Access::write && node.full()) throw store_full();
  const std::size_t room =
      access == Access::write ? remote::max_waiting_bytes : 2 * remote::max_waiting_bytes;
  if (node.connection()->unsent_bytes() > room) throw remote::store_busy();
}

void Router::refuse(const Reply& error) {
  const std::string_view code = error.error_code();
  if (code == "OOM") throw store_full();
  if (code == "BUSY") throw remote::store_busy();
  if (code == "READONLY" || code == "CLUSTERDOWN") doubt();
  throw Unavailable{Failure::of(error)};
}

Request Router::trial_write(std::size_t partition, std::string_view token) const {
  auto request = Request::of(scripts().check, keys_[partition], keys_[partition].check());
  request.command.add(token);
  return request;
}

void Router::doubt() {
  in_doubt_ = true;
  wake_.notify();
}

Task<> Router::follow_masters() {
  std::string last_cause;
  for (;;) {
    if (co_await wake_.wait_for(discovery_interval) && !stopped_) co_await sleep_for(discovery_pause);
    if (stopped_) co_return;
    const bool any_down = std::ranges::any_of(masters_, [](const auto& node) { return !node->up(); });
    try {
      const Placement placement = co_await topology_->discover(std::exchange(in_doubt_, false) || any_down);
      if (!stopped_) place(placement);
      last_cause.clear();
    } catch (const std::exception& error) {
      // The masters that are known may well be fine, so they stay in use.
      if (!stopped_ && options_.log && last_cause != error.what()) options_.log(error.what());
      last_cause = error.what();
      for (const auto& node : masters_) node->note_promotable(std::nullopt);
    }
    if (stopped_) co_return;
  }
}

void Router::place(const Placement& placement) {
  const Instant now = steady_now();
  // A deposed master must not give up the replica that has replaced it.
  for (const auto& [address, known] : nodes_) known.node->note_promotable(std::nullopt);
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    masters_[partition] = node_at(placement[partition].master, partition);
    masters_[partition]->note_promotable(placement[partition].promotable);
  }
  // A node that has lost its partitions stays until the replies that it owes must have come.
  std::erase_if(nodes_, [&](const auto& entry) {
    const bool unneeded = entry.second.last_needed < now - options_.timeout;
    if (unneeded) entry.second.node->stop();
    return unneeded;
  });
}

std::shared_ptr<Node> Router::node_at(const Address& address, std::size_t partition) {
  Known& known = nodes_[address];
  known.last_needed = steady_now();
  if (!known.node) {
    known.node = std::make_shared<Node>(address, dialer_, keys_, options_);
    dialer_.tasks.start(Node::run(known.node));
  }
  known.node->note_partition(partition);
  return known.node;
}

}  // namespace weir::redis
