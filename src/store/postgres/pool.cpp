#include "store/postgres/pool.hpp"

#include <algorithm>

namespace weir::postgres {
namespace {

constexpr Duration retry_interval = 200ms;
// So that a server that stays read-only is not flooded with new connections.
constexpr Duration least_life = 1s;

}  // namespace

Task<Pool::Lease> Pool::acquire() {
  for (const Instant deadline = steady_now() + options_.timeout;;) {
    while (!idle_.empty()) {
      Connection* newest = idle_.back();
      idle_.pop_back();
      if (newest->is_open() && newest->opened_at() >= stale_before_) co_return Lease{newest, {this}};
      discard(newest);
    }
    const bool may_grow = !is_closed_ && connections_.size() < options_.connections;
    if (may_grow && connecting_.running() == 0 && steady_now() >= next_try_)
      connecting_.start(add_connection());
    if (down_) throw Failure{*down_};
    if (steady_now() >= deadline)
      throw last_refusal_.value_or(Failure{"it has not given Weir a connection in time"});
    co_await changed_.wait(std::min<Instant>(deadline, steady_now() + retry_interval));
  }
}

Task<std::unique_ptr<Connection>> Pool::connect_to(const ConnectionParameters& parameters) {
  return Connection::open(*connecting_thread_, parameters, '"' + options_.schema + '"');
}

Task<> Pool::add_connection() {
  try {
    auto connection = co_await connect_to(parameters_);
    if (is_closed_) co_return;
    if (down_ && has_worked_ && options_.log) options_.log("it answers again");
    has_worked_ = true;
    down_ = last_refusal_ = std::nullopt;
    idle_.push_back(connections_.emplace_back(std::move(connection)).get());
  } catch (const Failure& failure) {
    next_try_ = steady_now() + retry_interval;
    last_refusal_ = failure;
    // A server with no room for more still serves those that it has.
    if (!is_closed_ && (down_ || std::ranges::none_of(connections_, &Connection::is_open))) go_down(failure);
  }
  changed_.notify_all();
}

void Pool::take_back(Connection* connection) {
  if (connection->is_open() && !connection->is_in_transaction()) {
    idle_.push_back(connection);
  } else {
    discard(connection);
  }
  changed_.notify_all();
}

void Pool::discard(Connection* connection) {
  if (!connection->is_open()) ++losses_;
  std::erase_if(connections_, [&](const auto& each) { return each.get() == connection; });
}

void Pool::go_down(const Failure& why) {
  if (!down_ && has_worked_ && !is_closed_ && options_.log) options_.log(why.detail);
  down_ = why;
  for (const auto& connection : connections_) connection->close(why);
  changed_.notify_all();
}

void Pool::note(const Failure& failure) {
  if (failure.kind == Failure::Kind::read_only) stale_before_ = steady_now() - least_life;
}

Task<std::vector<Rows>> Pool::exchange(std::span<const Statement> statements) {
  const Lease connection = co_await acquire();
  try {
    auto results = co_await connection->exchange(statements, options_.timeout);
    answered_at_ = steady_now();
    co_return results;
  } catch (const Failure& failure) {
    const bool is_all_silent = steady_now() - answered_at_ > options_.timeout / 2;
    if (failure.kind == Failure::Kind::silent && is_all_silent && !down_) go_down(failure);
    throw;
  }
}

Task<Rows> Pool::run(Statement statement) {
  const Rows rows = (co_await exchange({&statement, 1})).front();
  rows.check();
  co_return rows;
}

Task<> Pool::close() {
  is_closed_ = true;
  go_down(Failure{"the store is closed"});
  co_await connecting_.join();
}

}  // namespace weir::postgres
