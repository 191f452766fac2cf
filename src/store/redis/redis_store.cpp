#include "store/redis/redis_store.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "platform/runtime/world.hpp"
#include "store/layout/indexing.hpp"
#include "store/redis/codec.hpp"
#include "store/redis/commit_call.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/link.hpp"
#include "store/redis/requests.hpp"

namespace weir::redis {
namespace {

constexpr std::size_t swept_at_once = 128;   // In each partition.
constexpr Duration spare_for_clocks = 1min;  // Redis expires keys by its own.

// Requests are built, and replies decoded, on the caller's loop; only the sending hops to the link's.
class RedisStore : public Store {
 public:
  explicit RedisStore(RedisOptions options) : setup_{std::move(options)} {}

  Task<> open(Listener listener) override {
    const auto link = std::make_shared<Link>(setup_, std::move(listener));
    co_await link->start();
    const std::scoped_lock lock{link_mutex_};
    link_ = link;
  }

  Task<> close() override {
    std::unique_lock lock{link_mutex_};
    const auto link = std::move(link_);
    lock.unlock();
    if (link) co_await run_on(link->loop, link->stop());
  }

  Task<> check() override {
    const auto link = open_link();
    co_await run_on(link->loop, check_masters(link->router));
    co_await read_clock(0);
  }

  Task<> confirm(std::optional<std::size_t> partition) override {
    const auto link = open_link();
    co_await run_on(link->loop, confirm_masters(link->router, partition));
  }

  [[nodiscard]] Time now() const override { return setup_.clock.at(boot_now()); }
  [[nodiscard]] std::optional<Duration> clock_age() const override { return setup_.clock.age(boot_now()); }

  Task<Time> read_clock(std::size_t partition) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->format_watcher.read_clock(partition));
  }

  [[nodiscard]] StorePressure pressure() const override { return setup_.backlog.pressure(); }
  [[nodiscard]] metrics::Distribution latencies() const override { return setup_.backlog.latencies.read(); }

  Task<std::optional<JobRecord>> load(JobId id) override {
    const Keys& keys = keys_.of_job(id);
    if (!partition_of_job(id)) co_return std::nullopt;
    co_return decode_record(co_await call({keys.partition(), load_command(keys.job(id))}));
  }

  Task<Attachments> attachments(JobId id, std::vector<std::string> names) override {
    const Keys& keys = keys_.of_job(id);
    Command command{names.empty() ? "HGETALL" : "HMGET", keys.attachments(id)};
    Reply reply = co_await call({keys.partition(), command.append(Command::of(names))});
    Attachments found;
    for (std::size_t index = 0; index < reply.items.size(); ++index) {
      const std::string& name = names.empty() ? reply[index++].text : names[index];
      if (!reply[index].is_nil()) found[name] = std::move(reply[index].text);
    }
    co_return found;
  }

  Task<Committed> commit(Commit commit) override {
    const auto link = open_link();
    const ScriptCall call = encode_commit(keys_[commit.partition], commit);
    const auto [found, outcome] = co_await run_on(link->loop, link->batcher.commit(commit, call));
    co_return decode_committed(commit, found, outcome);
  }

  Task<> announce(User user, Entry entry) override {
    co_await call(announce_request(keys_.of(user), user, entry));
  }

  Task<Page> read(Read read) override {
    co_return decode_page(co_await call(read_request(keys_.of(read.user), read)));
  }

  Task<bool> purge(User user, JobId id, std::vector<IndexKey> indexed) override {
    co_return (co_await call(purge_request(keys_.of(user), user, id, indexed))).number() != 0;
  }

  Task<> purge_announcements(User user) override {
    const Keys& keys = keys_.of(user);
    auto request = Request::of(scripts().purge_announcements, keys, keys.log(user), keys.announced(user));
    request.durable = true;
    co_await call(std::move(request));
  }

  Task<std::vector<IndexEntry>> scan(Scan scan) override {
    std::vector<Request> requests;
    for (const Keys& keys : keys_) {
      if (scan.partition && scan.partition != keys.partition()) continue;
      requests.push_back({keys.partition(), scan_index(keys.job_indexes(), scan)});
    }
    const std::size_t prefix_size = index_prefix(scan.index_name).size();
    std::vector<IndexEntry> marks;
    for (const Reply& members : co_await call_all(std::move(requests))) {
      for (const Reply& member : members.items) {
        marks.push_back(decode_mark(std::string_view{member.text}.substr(prefix_size)));
      }
    }
    std::ranges::sort(marks);
    if (scan.newest_first) std::ranges::reverse(marks);
    marks.resize(std::min(marks.size(), scan.limit));
    co_return marks;
  }

  Task<std::vector<QueueLine>> front(QueueQuery query) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->finder.find(std::move(query)));
  }

  Task<std::vector<std::string>> tenants_of(std::string name, std::size_t limit) override {
    std::vector<Task<std::vector<std::string>>> searches;
    for (const Keys& keys : keys_) searches.push_back(search_tenants(keys, {name, limit}));
    std::vector<std::string> tenants;
    for (auto& found : co_await all(std::move(searches)))
      std::ranges::move(found, std::back_inserter(tenants));
    std::ranges::sort(tenants);
    tenants.resize(std::min(tenants.size(), limit));
    co_return tenants;
  }

  Task<std::int64_t> counter(std::size_t partition, std::string name) override {
    const Keys& keys = keys_[partition];
    const auto values = co_await call_all({{partition, Command{"HGET", keys.counters(), name}},
                                           {partition, Command{"HGET", keys.totals(), name}}});
    co_return values[0].number() + values[1].number();
  }

  Task<std::map<std::string, std::int64_t>> totals() override {
    std::vector<Request> requests;
    for (const Keys& keys : keys_) requests.push_back({keys.partition(), Command{"HGETALL", keys.totals()}});
    std::map<std::string, std::int64_t> sums;
    for (const Reply& hash : co_await call_all(std::move(requests))) {
      for (std::size_t index = 0; index < hash.items.size(); index += 2) {
        sums[hash[index].text] += hash[index + 1].number();
      }
    }
    co_return sums;
  }

  Task<> put_chunk(JobId job, Blob blob, std::size_t index, std::string bytes, bool essential,
                   Time now) override {
    const Keys& keys = keys_.of_job(job);
    auto request = Request::of(scripts().put(essential), keys, keys.blobs(job), keys.expiring());
    // The commit that keeps it may go to the next master.
    request.durable = true;
    request.command.add(chunk_field(blob, index), bytes, now + unkept_blob_life);
    co_await call(std::move(request));
  }

  Task<std::optional<std::string>> get_chunk(JobId job, Blob blob, std::size_t index) override {
    const Keys& keys = keys_.of_job(job);
    Reply chunk =
        co_await call({keys.partition(), Command{"HGET", keys.blobs(job), chunk_field(blob, index)}});
    if (chunk.is_nil()) co_return std::nullopt;
    co_return std::move(chunk.text);
  }

  Task<> put_document(std::string collection, Document document, Time /*now*/) override {
    const Keys& keys = keys_.of_name(collection);
    auto request = Request::of(scripts().put(is_essential(collection)), keys, keys.documents(collection),
                               keys.expiring());
    request.durable = true;
    request.command.add(document.key, encode_document(document), document.expires);
    co_await call(std::move(request));
  }

  Task<bool> add_document(std::string collection, std::string key, std::string value) override {
    const Keys& keys = keys_.of_name(collection);
    auto request = Request::of(scripts().add(is_essential(collection)), keys, keys.documents(collection));
    request.command.add(key, encode_document({.value = std::move(value)}));
    request.durable = true;
    co_return (co_await call(std::move(request))).number() != 0;
  }

  Task<std::optional<std::string>> get_document(std::string collection, std::string key, Time now) override {
    const Keys& keys = keys_.of_name(collection);
    const Reply stored = co_await call({keys.partition(), Command{"HGET", keys.documents(collection), key}});
    auto document = stored.is_nil() ? std::nullopt : decode_document(std::move(key), stored.text, now);
    if (!document) co_return std::nullopt;
    co_return std::move(document->value);
  }

  Task<std::vector<Document>> list_documents(std::string collection, Time now) override {
    const Keys& keys = keys_.of_name(collection);
    const Reply hash = co_await call({keys.partition(), Command{"HGETALL", keys.documents(collection)}});
    co_return decode_documents(hash, now);
  }

  Task<bool> erase_document(std::string collection, std::string key) override {
    const Keys& keys = keys_.of_name(collection);
    auto request = Request::of(scripts().erase, keys, keys.documents(collection), keys.expiring());
    request.durable = true;
    request.command.add(key);
    co_return (co_await call(std::move(request))).number() != 0;
  }

  Task<std::int64_t> adjust(std::string name, Adjustment adjustment, Time expires, Time now) override {
    const Keys& keys = keys_.of_name(name);
    ScriptCall call{Command{keys.lone_number(name)},
                    Command{encode_adjustments({&adjustment, 1}), to_ms(expires - now + spare_for_clocks)}};
    const auto link = open_link();
    co_return (co_await run_on(link->loop, link->adjustments.call(keys.partition(), std::move(call))))
        .number();
  }

  Task<std::vector<Document>> presence(std::string presence_set, std::optional<Document> member,
                                       Time now) override {
    const Keys& keys = keys_.of_name(presence_set);
    if (!member) {
      co_return decode_documents(
          co_await call({keys.partition(), Command{"HGETALL", keys.presence_set(presence_set)}}), now);
    }
    const std::string stored = member->value.empty() ? "" : encode_document(*member);
    auto request = Request::of(scripts().presence, keys, keys.presence_set(presence_set), keys.expiring());
    request.command.add(member->key, stored, member->expires);

    auto members = decode_documents(co_await call(std::move(request)), now);
    std::erase_if(members, [&](const Document& old) { return old.key == member->key; });
    if (!stored.empty() && decode_document(member->key, stored, now)) {
      members.insert(std::ranges::lower_bound(members, member->key, {}, &Document::key), *member);
    }
    co_return members;
  }

  Task<> broadcast(std::string message) override {
    const std::string_view publish = open_link()->subscriptions.commands().publish;
    co_await call({0, Command{publish, keys_[0].broadcast_channel(), message}, Access::essential});
  }

  Task<> watch(User user) override {
    const auto link = open_link();
    co_await run_on(link->loop, link->subscriptions.watch(std::move(user)));
  }

  void unwatch(const User& user) override {
    const auto link = link_if_open();
    if (!link) return;
    if (link->loop.is_current()) {
      link->subscriptions.unwatch(user);
      return;
    }
    link->loop.post([kept = std::weak_ptr{link}, user] {
      if (const auto link = kept.lock()) link->subscriptions.unwatch(user);
    });
  }

  // Lone numbers are not swept: Redis expires them.
  Task<> sweep(Time now) override {
    std::vector<Request> searches, sweeps;
    for (const Keys& keys : keys_) {
      searches.push_back({keys.partition(), Command{"ZRANGE", keys.expiring(), "-inf", now, "BYSCORE",
                                                    "LIMIT", 0, swept_at_once}});
    }
    const auto expired = co_await call_all(std::move(searches));
    for (const Keys& keys : keys_) {
      const auto& members = expired[keys.partition()].items;
      if (!members.empty()) sweeps.push_back(sweep_request(keys, members, now));
    }
    co_await call_all(std::move(sweeps));
  }

 private:
  [[nodiscard]] std::shared_ptr<Link> link_if_open() const {
    const std::scoped_lock lock{link_mutex_};
    return link_;
  }

  [[nodiscard]] std::shared_ptr<Link> open_link() const {
    auto link = link_if_open();
    if (!link) throw Unavailable{{"the store is not open"}};
    return link;
  }

  Task<Reply> call(Request request) const {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->router.call(std::move(request)));
  }

  Task<std::vector<Reply>> call_all(std::vector<Request> requests) const {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->router.call_all(std::move(requests)));
  }

  Task<std::vector<std::string>> search_tenants(const Keys& keys, TenantSearch search) const {
    while (search.from()) {
      const Reply first =
          co_await call({keys.partition(), Command{"ZRANGE", keys.job_indexes(), "[" + *search.from(), "+",
                                                   "BYLEX", "LIMIT", 0, 1}});
      std::string_view member = first.items.empty() ? std::string_view{} : first[0].text;
      search.step(take_until(member, '\0'));
    }
    co_return search.tenants();
  }

  static Task<> check_masters(Router& router) {
    const std::string token = random_token(16);
    std::set<std::shared_ptr<Node>> masters;
    std::vector<Request> writes;
    for (std::size_t partition = 0; partition < partition_count; ++partition) {
      if (masters.insert(router.master_of(partition)).second)
        writes.push_back(router.trial_write(partition, token));
    }
    for (const Reply& read_back : co_await router.call_all(std::move(writes))) {
      if (read_back.text != token) throw Unavailable{{"it did not give back what was written"}};
    }
  }

  static Task<> confirm_masters(Router& router, std::optional<std::size_t> only) {
    std::set<std::shared_ptr<Node>> masters;
    std::vector<Request> pings;
    for (std::size_t partition = 0; partition < partition_count; ++partition) {
      if (only.value_or(partition) == partition && masters.insert(router.master_of(partition)).second)
        pings.push_back({.partition = partition, .command = Command{"PING"}, .durable = true});
    }
    co_await router.call_all(std::move(pings));
  }

  static Request sweep_request(const Keys& keys, const std::vector<Reply>& members, Time now) {
    const Script& script = scripts().sweep;
    Command command{"EVALSHA", script.digest, members.size() + 1, keys.expiring()}, fields;
    for (const Reply& member : members) {
      std::string_view field = member.text;
      command.add(take_until(field, '\0'));
      fields.add(field);
    }
    command.add(now).add_list(fields);
    return {keys.partition(), std::move(command), script.access, &script};
  }

  Setup setup_;
  const KeySpace& keys_ = setup_.keys;
  mutable std::mutex link_mutex_;
  std::shared_ptr<Link> link_;
};

}  // namespace
}  // namespace weir::redis

namespace weir {

std::unique_ptr<Store> make_redis_store(RedisOptions options) {
  return std::make_unique<redis::RedisStore>(std::move(options));
}

}  // namespace weir
