#include "store/postgres/link.hpp"

#include "store/postgres/schema.hpp"

namespace weir::postgres {
namespace {

constexpr std::size_t inbox_bytes_at_once = 4 << 20;

}  // namespace

Setup::Setup(PostgresOptions given)
    : options{std::move(given)},
      parameters{parse_url(options.url, "store.url", options.timeout)},
      backlog{options.write_queue} {
  check_schema_name(options.schema);
  if (!options.listen_url.empty())
    listen_parameters = parse_url(options.listen_url, "store.listen_url", options.timeout);
}

Task<> Link::start() {
  std::exception_ptr error;
  try {
    co_await prepare_schema(pool, options_);
    co_await feed.read();
    co_await standbys.start(background_);
    notifications.start(background_);
    background_.start(keep_reading_feed());
    background_.start(upkeep.run(background_));
    co_return;
  } catch (const Failure& failure) {
    error = failure.kind == Failure::Kind::lasting
                ? std::make_exception_ptr(std::runtime_error{failure.detail})
                : std::current_exception();
  } catch (...) {
    error = std::current_exception();
  }
  co_await stop();
  std::rethrow_exception(error);
}

Task<> Link::stop() {
  is_stopped_ = true;
  feed_has_news_.notify();
  notifications.stop();
  standbys.stop();
  co_await pool.close();
  co_await background_.stop();
  co_await senders_.join();
}

Task<> Link::keep_reading_feed() {
  for (co_await feed_has_news_.wait_for(options_.poll_interval); !is_stopped_;
       co_await feed_has_news_.wait_for(options_.poll_interval)) {
    Outcome<void> ignored;  // The next reading that works tells of what was missed.
    co_await ignored.capture(feed.read());
  }
}

// It waits for no standby: a replica that lacks one can still serve reads.
Task<> Link::check() {
  const std::uint64_t token = random_id();
  Statement statement = Statement::call("probe_locally", token);
  statement.is_apart = true;
  const Rows rows = co_await reader.run(std::move(statement));
  if (rows.size() != 1 || rows.front().count(0) != token)
    throw Failure{"it did not give back what was written"};
  check_format(rows.front().number(1));
  writer.require_room();
}

// A synchronous standby that has a later commit has all that came before it.
Task<> Link::confirm() {
  if (!standbys.is_synchronous()) co_return co_await standbys.confirm(std::nullopt);
  Write probe{Statement::call("probe", random_id())};
  co_await writer.write(probe, probe_lock, true, 0);
}

Task<std::vector<InboxItem>> Link::list_inbox(std::size_t limit, std::size_t max_body_bytes) {
  const Rows rows = co_await reader.run(
      Statement::call("list_submissions", inbox_term_, inbox_emptied_.first_unseen,
                      inbox_emptied_.also_unseen_column(), limit, max_body_bytes, inbox_bytes_at_once));
  std::vector<InboxItem> items;
  for (const Row row : rows.from(1)) items.push_back(inbox_item_of(row));
  if (items.empty()) {
    inbox_term_ = rows.front().number(1);
    inbox_emptied_ = Snapshot::parse(rows.front().view(2));
  }
  co_return items;
}

InboxItem inbox_item_of(const Row& row) { return {row.text(0), row.time(1), row.text(2)}; }

}  // namespace weir::postgres
