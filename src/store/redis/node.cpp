#include "store/redis/node.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "store/redis/scripts.hpp"
#include "store/redis/server_info.hpp"

namespace weir::redis {
namespace {

constexpr Duration inspection_interval = 500ms;
constexpr Duration reconnect_pause = 200ms;

}  // namespace

Node::Node(Address address, Dialer& dialer, const RedisOptions& options)
    : address_{std::move(address)}, dialer_{dialer}, options_{options} {}

Task<> Node::run(std::shared_ptr<Node> self) {
  while (!self->stopped_) {
    try {
      co_await self->serve();
    } catch (const Unavailable& error) {
      const bool is_news = !self->failure_ || self->failure_->cause != error.failure.cause;
      if (is_news && !self->stopped_) self->log("cannot be used: " + error.failure.cause);
      self->disconnect(error.failure);
    }
    if (!self->stopped_) co_await self->wake_.wait_for(reconnect_pause);
  }
  co_await self->rounds_.join();
}

void Node::stop() {
  stopped_ = true;
  disconnect({"this server is no longer in use"});
  wake_.notify();
}

Task<> Node::serve() {
  const auto connection = candidate_ = dialer_.log_in(address_);
  co_await inspect(*connection);
  for (const Script* script : scripts().all()) connection->send(script->load());
  checked(co_await connection->call(Command{"PING"}));
  if (stopped_) co_return;

  connection_ = connection;
  session_ = random_id();
  if (std::exchange(failure_, std::nullopt)) log("is in use again");
  while (!co_await wake_.wait_for(inspection_interval)) co_await inspect(*connection);
}

Task<> Node::inspect(Connection& connection) {
  const ServerInfo info{checked(co_await connection.call(Command{"INFO"})).text};
  if (auto objection = info.objection(dialer_.url.mode)) throw Unavailable{std::move(*objection)};
  if (term_ != info.term()) {
    term_ = info.term();
    session_ = random_id();
  }
  if (full_ != info.nearly_full()) {
    full_ = !full_;
    log(full_ ? "is past 80% of its maxmemory, so new data is refused" : "has room again");
  }
}

void Node::disconnect(const Failure& failure) {
  failure_ = failure;
  connection_.reset();
  for (const auto& connection : {std::move(candidate_), std::move(waiting_line_)}) {
    if (connection) connection->close(failure);
  }
}

Task<> Node::replicate(Command barrier) {
  if (!next_round_) next_round_ = std::make_shared<Round>(std::move(barrier));
  const auto round = next_round_;
  Signal done;
  round->waiters.push_back(&done);
  if (rounds_.running() == 0) rounds_.start(run_rounds());
  co_await done.wait();
  if (round->failure) throw Unavailable{*round->failure};
}

Task<> Node::run_rounds() {
  while (const auto round = std::exchange(next_round_, nullptr)) {
    try {
      co_await wait_for_replicas(std::move(round->barrier));
    } catch (const Unavailable& error) {
      round->failure = error.failure;
    }
    for (Signal* waiter : round->waiters) waiter->notify();
  }
}

// WAIT speaks only for its own connection's writes. But replication keeps their order, so a replica that has
// the barrier has every write before it.
Task<> Node::wait_for_replicas(Command barrier) {
  if (!up()) throw Unavailable{*failure()};
  const auto writer = connection_;
  if (!waiting_line_ || waiting_line_->failure()) {
    waiting_line_ = dialer_.log_in(address_, options_.wait_timeout);
  }
  const auto line = waiting_line_;
  line->send(scripts().check.load());
  line->send(barrier);
  const auto timeout = std::max<std::int64_t>(1, to_ms(options_.wait_timeout));
  const Reply reached = checked(co_await line->call(Command{"WAIT", options_.wait_replicas, timeout}));
  // A server that has restarted since the write cannot vouch for it.
  if (writer->failure()) throw Unavailable{*writer->failure()};
  if (reached.count() < options_.wait_replicas) {
    throw Unavailable{{fmt::format("{} of the {} replicas required had the write after {} ms",
                                   reached.count(), options_.wait_replicas, timeout)}};
  }
}

void Node::log(std::string_view news) const {
  if (options_.log) options_.log(fmt::format("Redis at {} {}", address_.text(), news));
}

}  // namespace weir::redis
