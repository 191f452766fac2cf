#include "store/postgres/writer.hpp"

#include <algorithm>

#include "store/postgres/schema.hpp"

namespace weir::postgres {
namespace {

// A batch ends at these, so that it holds its locks for only some tens of milliseconds.
constexpr std::size_t writes_per_batch = 256, bytes_per_batch = 2 << 20;
// A transaction costs PostgreSQL about as much as ten writes. A large batch shows that writes are coming
// fast, so the next one waits a little for it, and is the fuller for that. A quiet store never waits.
constexpr std::size_t large_batch = 8;
constexpr Duration patience_with_large_batch = 10ms;
constexpr Duration full_for = 2s;

}  // namespace

Task<> Writer::write(Write& write, std::size_t lock, bool is_essential, std::size_t bytes) {
  const bool must_last = lock != broadcast_lock;
  if (must_last) parts_.standbys.require_no_obstacle();
  Waiter waiter{write, is_essential, bytes};
  Line& line = lines_.at(lock);
  line.waiters.push_back(&waiter);
  if (!line.is_busy) start_sender();
  co_await waiter.done.wait();
  if (waiter.error) std::rethrow_exception(waiter.error);
  if (must_last) co_await parts_.standbys.confirm(waiter.term);
}

void Writer::require_room() const {
  if (full_ && steady_now() - full_at_ < full_for) throw Failure{*full_};
}

void Writer::start_sender() {
  if (!gathering_ && senders_ < std::max<std::size_t>(1, parts_.options.connections / 3))
    parts_.tasks.start(send_batches());
}

Task<> Writer::send_batches() {
  ++senders_;
  for (;;) {
    gathering_ = true;
    while (steady_now() < gather_until_) co_await large_batch_ended_.wait(gather_until_);
    co_await EndOfTurn{};
    gathering_ = false;
    const Turn turn = take_turn();
    if (turn.waiters.empty()) break;
    const bool is_large = turn.waiters.size() >= large_batch;
    if (is_large) gather_until_ = steady_now() + patience_with_large_batch;
    if (std::ranges::any_of(lines_, [](const Line& line) { return !line.is_busy && !line.waiters.empty(); }))
      start_sender();
    co_await send(turn);
    for (const std::size_t lock : turn.locks) lines_.at(lock).is_busy = false;
    for (Waiter* waiter : turn.waiters) waiter->done.notify();
    if (!is_large) continue;
    gather_until_ = {};
    large_batch_ended_.notify_all();
  }
  --senders_;
}

// The lines that have waited longest go first.
Writer::Turn Writer::take_turn() {
  std::vector<std::size_t> ready;
  const Instant too_old = steady_now() - parts_.options.timeout;
  for (std::size_t lock = 0; lock < lines_.size(); ++lock) {
    auto& [waiters, is_busy] = lines_.at(lock);
    for (; !waiters.empty() && waiters.front()->since < too_old; waiters.pop_front()) {
      waiters.front()->error =
          last_failure_
              ? std::make_exception_ptr(*last_failure_)
              : std::make_exception_ptr(store_problem("store_busy", "PostgreSQL is too far behind"));
      waiters.front()->done.notify();
    }
    if (!is_busy && !waiters.empty()) ready.push_back(lock);
  }
  std::ranges::sort(ready, {}, [&](std::size_t lock) { return lines_.at(lock).waiters.front()->since; });

  Turn turn;
  std::size_t bytes = 0;
  const auto has_room = [&] { return turn.waiters.size() < writes_per_batch && bytes < bytes_per_batch; };
  for (const std::size_t lock : ready) {
    if (!has_room()) break;
    Line& line = lines_.at(lock);
    line.is_busy = true;
    turn.locks.push_back(lock);
    for (; !line.waiters.empty() && has_room(); line.waiters.pop_front())
      bytes += turn.waiters.emplace_back(line.waiters.front())->bytes;
  }
  std::ranges::sort(turn.locks);
  return turn;
}

Task<> Writer::send(Turn turn) {
  const Duration timeout = parts_.options.timeout;
  Pool::Lease connection;
  std::optional<Failure> failure;
  try {
    connection = co_await parts_.pool.acquire();
    const std::int64_t term = co_await transact(*connection, turn);
    for (Waiter* waiter : turn.waiters) {
      waiter->term = term;
      waiter->error = nullptr;
    }
    last_failure_.reset();
    co_return;
  } catch (const Failure& thrown) {
    failure = last_failure_ = explained(thrown);
    for (Waiter* waiter : turn.waiters) waiter->error = std::make_exception_ptr(*failure);
  } catch (...) {
    for (Waiter* waiter : turn.waiters) waiter->error = std::current_exception();
  }

  Outcome<void> rolled_back;
  if (connection) co_await rolled_back.capture(connection->roll_back(timeout));
  connection.reset();
  if (!failure) co_return;
  parts_.pool.note(*failure);
  if (failure->kind == Failure::Kind::locked) {
    Outcome<Rows> ended;
    co_await ended.capture(parts_.pool.run(Statement::call("end_stalled_batches", to_ms(timeout / 2))));
  }
  if (failure->kind != Failure::Kind::full) co_return;

  // What winds work down may still fit in the pages that there are.
  const std::size_t ordinary =
      std::erase_if(turn.waiters, [](const Waiter* each) { return !each->is_essential; });
  if (ordinary > 0 && !turn.waiters.empty()) co_return co_await send(std::move(turn));
  if (ordinary > 0) co_return;
  full_ = failure;
  full_at_ = steady_now();
}

Failure Writer::explained(const Failure& failure) const {
  const bool has_waited = failure.kind == Failure::Kind::silent || failure.kind == Failure::Kind::locked;
  if (!has_waited || !parts_.standbys.is_synchronous()) return failure;
  Failure longer = failure;
  longer.detail += "; it may be waiting for its synchronous standby";
  return longer;
}

Task<std::int64_t> Writer::transact(Connection& connection, const Turn& turn) {
  const Duration timeout = parts_.options.timeout;
  std::vector<Write*> writes;
  writes.reserve(turn.waiters.size());
  for (Waiter* waiter : turn.waiters) writes.push_back(&waiter->write);
  Batch batch{writes};
  std::int64_t xid = 0, term = 0, number = 0;

  {
    Columns<Int> locks;
    for (const std::size_t lock : turn.locks) locks.add(lock);
    Pipeline lookups;
    lookups.add(Statement::plain("BEGIN"));
    // Those who wait for a frozen replica's locks must outlast its transaction.
    lookups.add(Statement::call("begin_batch", locks, to_ms(timeout * 9 / 10), to_ms(timeout / 2)),
                [&](const Rows& rows) {
                  const Row row = rows.front();
                  check_format(row.number(3));
                  std::tie(xid, term, number) = std::tuple{row.number(0), row.number(1), row.number(2)};
                });
    batch.look_up(lookups);
    const Feed::Reading reading{parts_.feed};
    lookups.add(reading.statement(), [&](const Rows& rows) { reading.take(rows, xid); });
    lookups.take(co_await connection.run(lookups.statements(), timeout));
  }

  batch.decide(term, number);
  Pipeline changes;
  batch.store(changes);
  const bool has_news = !batch.news.empty();
  if (has_news) {
    changes.add(Statement::call("add_to_feed", xid, term, batch.news.encode()));
    parts_.feed.expect(xid, std::move(batch.news));
  }
  changes.add(Statement::plain("COMMIT"));
  changes.take(co_await connection.run(changes.statements(), timeout));
  parts_.feed.committed(xid);
  if (has_news) parts_.notifications.notify();
  batch.each_removed(std::bind_front(&Upkeep::note_removal, &parts_.upkeep));
  // PostgreSQL only warns when its wait for a synchronous standby is cancelled.
  if (parts_.standbys.is_synchronous() && !connection.warning().empty()) throw Failure{connection.warning()};
  co_return term;
}

}  // namespace weir::postgres
