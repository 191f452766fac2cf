#include <algorithm>

#include "store/redis/codec.hpp"
#include "store/redis/link.hpp"
#include "store/redis/port_reading.hpp"
#include "store/redis/port_writing.hpp"

namespace weir::redis {
namespace {

class RedisPort final : public transfer::Port {
 public:
  explicit RedisPort(RedisOptions options) : setup_{std::move(options)} {}

  // Only the router starts: the format's watcher would migrate an older format under its replicas.
  Task<bool> connect() override {
    link_.emplace(setup_, Listener{});
    try {
      co_await link_->router.start();
    } catch (const Unavailable& unavailable) {
      if (unavailable.failure.lasting) throw std::runtime_error{unavailable.detail};
      throw;
    }
    std::vector<Request> requests;
    for (const Keys& keys : keys_) requests.push_back({keys.partition(), Command{"GET", keys.format()}});
    co_return !std::ranges::all_of(co_await link_->router.call_all(std::move(requests)), &Reply::is_nil);
  }

  Task<transfer::Presence> presence(std::string presence_set) override {
    const Keys& keys = keys_.of_name(presence_set);
    const auto replies = co_await link_->router.call_all(
        {{0, Command{"TIME"}}, {keys.partition(), Command{"HGETALL", keys.presence_set(presence_set)}}});
    const Time now{std::chrono::seconds{replies[0][0].number()} + Duration{replies[0][1].number()}};
    co_return transfer::Presence{now, decode_documents(replies[1], now)};
  }

  Task<> open() override { return link_->format_watcher.start(link_->dialer.tasks); }

  Task<> close() override {
    if (link_) co_await link_->stop();
    link_.reset();
  }

  Task<> read(transfer::RowSink& sink) override { co_await read_rows(link_->router, scan(), sink); }

  Task<> write(std::span<const transfer::Row> rows) override {
    co_await link_->router.call_all(import_requests(keys_, rows));
  }

  Task<> clear() override {
    KeyScan every = scan();
    for (auto found = co_await every.next(); !found.empty(); found = co_await every.next()) {
      std::vector<Request> requests;
      for (const auto& [keys, key] : found) {
        if (key == keys->format() || key == keys->replicas() || key == mark_hash_) continue;
        requests.push_back({keys->partition(), Command{"UNLINK", key}, Access::essential});
      }
      co_await link_->router.call_all(std::move(requests));
    }
  }

  Task<std::string> mark() override {
    const Reply stored = co_await link_->router.call(
        {mark_keys_.partition(), Command{"HGET", mark_hash_, transfer::mark_key}});
    co_return decode_document(transfer::mark_key, stored.text, {}).value().value;
  }

  Task<> set_mark(std::string value) override {
    Command command{value.empty() ? "HDEL" : "HSET", mark_hash_, transfer::mark_key};
    if (!value.empty()) command.add(encode_document({.value = std::move(value)}));
    co_await link_->router.call({.partition = mark_keys_.partition(),
                                 .command = std::move(command),
                                 .access = Access::essential,
                                 .durable = true});
  }

 private:
  KeyScan scan() { return {link_->router, keys_, setup_.options.prefix}; }

  Setup setup_;
  const KeySpace& keys_ = setup_.keys;
  const Keys& mark_keys_ = keys_.of_name(transfer::mark_collection);
  const std::string mark_hash_ = mark_keys_.documents(transfer::mark_collection);
  std::optional<Link> link_;
};

}  // namespace
}  // namespace weir::redis

std::unique_ptr<weir::transfer::Port> weir::make_redis_port(RedisOptions options) {
  return std::make_unique<redis::RedisPort>(std::move(options));
}
