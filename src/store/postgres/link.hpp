#pragma once

#include "store/postgres/writer.hpp"
#include "store/remote/backlog.hpp"

namespace weir::postgres {

// What lasts from one opening of the store to the next.
struct Setup {
  // Throws std::runtime_error for bad options.
  explicit Setup(PostgresOptions given);

  PostgresOptions options;
  ConnectionParameters parameters;
  std::optional<ConnectionParameters> listen_parameters;
  remote::Clock clock;
  remote::Backlog backlog;
};

// All that runs while the store is open. It belongs to the loop that made it.
class Link {
 public:
  Link(Setup& setup, Listener given) : setup_{setup}, listener_{std::move(given)} {}

  // Throws a Problem if waiting may help, and then needs no stop().
  Task<> start();
  Task<> stop();

  // These count towards the store's pressure.
  template <typename T>
  Task<T> counted(Task<T> operation, remote::Access access = remote::Access::read, std::size_t bytes = 0) {
    remote::Backlog::Ticket ticket{setup_.backlog, access, bytes};
    Outcome<T> outcome;
    co_await outcome.capture(std::move(operation));
    if (!outcome.has_failed()) ticket.succeeded();
    co_return outcome.take();
  }

  Task<> check();
  Task<> confirm();
  Task<std::vector<InboxItem>> list_inbox(std::size_t limit, std::size_t max_body_bytes);

 private:
  Task<> keep_reading_feed();

  Setup& setup_;
  const PostgresOptions& options_ = setup_.options;
  Listener listener_;
  TaskGroup senders_;
  Background background_;
  Signal feed_has_news_;
  bool is_stopped_ = false;
  std::int64_t inbox_term_ = 0;
  Snapshot inbox_emptied_;  // The last that saw nothing there.

 public:
  Loop& loop = Loop::current();
  Pool pool{options_, setup_.parameters};
  Reader reader{pool, options_, senders_, std::max<std::size_t>(1, options_.connections / 3)};
  Reader presence{pool, options_, senders_, 1};
  Feed feed{pool, listener_};
  Notifications notifications{pool,
                              reader,
                              options_,
                              setup_.parameters,
                              setup_.listen_parameters,
                              [this] { feed_has_news_.notify(); }};
  Standbys standbys{pool, options_, setup_.clock};
  Upkeep upkeep{pool, setup_.clock};
  Writer writer{{options_, pool, feed, notifications, standbys, upkeep, senders_}};
};

InboxItem inbox_item_of(const Row& row);

}  // namespace weir::postgres
