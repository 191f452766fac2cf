#include "fleet/store_link.hpp"

#include "fleet/hint_channel.hpp"
#include "store/remote/clock.hpp"

namespace weir::simulator {
namespace {

constexpr Duration store_timeout = 2s;

Problem unavailable() { return store_problem("store_unavailable", "the store cannot be reached"); }

class StoreLink final : public Store {
 public:
  StoreLink(Context& context, StoreServer& server, StoreClient& client)
      : context_{context}, server_{server}, client_{client}, hints_{context, client.loop, client.name} {}

  Task<> open(Listener listener) override {
    co_await read_clock(0);
    co_await call(Access::read, engine_->open(hints_.wrap(std::move(listener))));
  }
  Task<> close() override { return engine_->close(); }
  Task<> check() override { co_await read_clock(0); }
  Task<> sweep(Time now) override { return call(Access::write, engine_->sweep(now)); }
  [[nodiscard]] Time now() const override { return clock_.at(client_.host.boot_now()); }
  [[nodiscard]] std::optional<Duration> clock_age() const override {
    return clock_.age(client_.host.boot_now());
  }
  // It keeps the store's time between readings as the real engines do.
  Task<Time> read_clock(std::size_t /*partition*/) override {
    const BootTime asked = boot_now();
    const Time reading = co_await call(Access::read, local_time());
    clock_.correct(asked, reading, boot_now());
    co_return reading;
  }
  [[nodiscard]] StorePressure pressure() const override {
    return {.queued = in_flight_, .capacity = 10'000, .latency = last_latency_};
  }
  [[nodiscard]] metrics::Distribution latencies() const override { return engine_->latencies(); }

  Task<Committed> commit(Commit commit) override {
    context_.ledger.note_clock_error(std::chrono::abs(now() - server_.host.wall_now()), *clock_age());
    const Access access = commit.essential ? Access::write : Access::growth;
    const bool needs_more = server_.needs_more_commits(commit);
    Task<Committed> work = server_.commit(*engine_, std::move(commit));
    if (!context_.strikes(Fault::store_write_late, 0.005, client_.name))
      co_return co_await call(access, std::move(work), needs_more);
    {
      const Loop::Scope scope{*server_.loop};
      context_.tasks.start(land_late(std::move(work)));
    }
    co_await sleep_for(store_timeout);
    throw unavailable();
  }

  Task<std::optional<JobRecord>> load(JobId id) override {
    return call(Access::read, engine_->load(std::move(id)));
  }
  Task<Attachments> attachments(JobId id, std::vector<std::string> names) override {
    return call(Access::read, engine_->attachments(std::move(id), std::move(names)));
  }
  Task<bool> purge(User user, JobId id, std::vector<IndexKey> indexed) override {
    return call(Access::write, engine_->purge(std::move(user), std::move(id), std::move(indexed)));
  }
  Task<Page> read(Read read) override { return call(Access::read, engine_->read(std::move(read))); }
  Task<> announce(User user, Entry entry) override {
    return call(Access::growth, engine_->announce(std::move(user), std::move(entry)));
  }
  Task<> purge_announcements(User user) override {
    return call(Access::write, engine_->purge_announcements(std::move(user)));
  }
  Task<std::vector<IndexEntry>> scan(Scan scan) override {
    return call(Access::read, engine_->scan(std::move(scan)));
  }
  Task<std::vector<std::string>> tenants_of(std::string name, std::size_t limit) override {
    return call(Access::read, engine_->tenants_of(std::move(name), limit));
  }
  Task<std::vector<QueueLine>> front(QueueQuery query) override {
    return call(Access::read, engine_->front(std::move(query)));
  }
  Task<std::int64_t> counter(std::size_t partition, std::string name) override {
    return call(Access::read, engine_->counter(partition, std::move(name)));
  }
  Task<std::map<std::string, std::int64_t>> totals() override {
    return call(Access::read, engine_->totals());
  }
  Task<std::int64_t> adjust(std::string name, Adjustment adjustment, Time expires, Time now) override {
    return call(Access::write, engine_->adjust(std::move(name), adjustment, expires, now));
  }
  Task<std::vector<Document>> presence(std::string presence_set, std::optional<Document> member,
                                       Time now) override {
    return call(Access::write_in_order, engine_->presence(std::move(presence_set), std::move(member), now));
  }
  Task<> put_document(std::string collection, Document document, Time now) override {
    return call(Access::write, engine_->put_document(std::move(collection), std::move(document), now));
  }
  Task<bool> add_document(std::string collection, std::string key, std::string value) override {
    return call(Access::write,
                engine_->add_document(std::move(collection), std::move(key), std::move(value)));
  }
  Task<std::optional<std::string>> get_document(std::string collection, std::string key, Time now) override {
    return call(Access::read, engine_->get_document(std::move(collection), std::move(key), now));
  }
  Task<std::vector<Document>> list_documents(std::string collection, Time now) override {
    return call(Access::read, engine_->list_documents(std::move(collection), now));
  }
  Task<bool> erase_document(std::string collection, std::string key) override {
    return call(Access::write, engine_->erase_document(std::move(collection), std::move(key)));
  }
  Task<> put_chunk(JobId job, Blob blob, std::size_t index, std::string bytes, bool essential,
                   Time now) override {
    return call(essential ? Access::write : Access::growth,
                engine_->put_chunk(std::move(job), blob, index, std::move(bytes), essential, now));
  }
  Task<std::optional<std::string>> get_chunk(JobId job, Blob blob, std::size_t index) override {
    return call(Access::read, engine_->get_chunk(std::move(job), blob, index));
  }
  Task<> watch(User user) override { return call(Access::read, engine_->watch(std::move(user))); }
  void unwatch(const User& user) override { engine_->unwatch(user); }
  Task<> broadcast(std::string message) override {
    return call(Access::write, engine_->broadcast(std::move(message)));
  }

 private:
  enum class Access { read, write, write_in_order, growth };
  struct Trip {
    Loop& home;
    Access access;
    Duration began;
    bool needs_more_commits;
  };

  // The work is done on the store's machine, so it goes on if the replica stops meanwhile.
  template <typename T>
  Task<T> call(Access access, Task<T> work, bool needs_more_commits = false) {
    const Trip trip{Loop::current(), access, context_.simulation.elapsed(), needs_more_commits};
    Outcome<T> outcome;
    co_await forward_errors(go(trip));
    co_await outcome.capture(std::move(work));
    co_await forward_errors(come_back(trip));
    co_return outcome.take();
  }

  Task<> go(const Trip& trip) {
    ++in_flight_;
    ++context_.tally.store_calls;
    context_.timeline.add_to_digest(client_.name);
    Duration arrival = trip.began + latency();
    if (trip.access == Access::write_in_order)
      arrival = last_in_order_ = std::max(last_in_order_ + 1us, arrival);
    co_await travel(arrival - trip.began);

    const bool is_unreachable = server_.is_away() || arrival < client_.cut_off_until;
    const bool is_refused = trip.access == Access::growth && server_.is_full();
    if (!is_unreachable && !is_refused && !context_.strikes(Fault::store_error, 0.01, client_.name))
      co_return;
    if (is_unreachable && context_.dice.chance(0.3)) co_await sleep_for(store_timeout);
    co_await SwitchTo{trip.home};
    end(trip);
    if (trip.access == Access::read) context_.ledger.note_failed_read();
    throw is_refused ? store_problem("store_full", "the store is full") : unavailable();
  }

  Task<> come_back(const Trip& trip) {
    const bool is_write = trip.access != Access::read;
    if (!client_.host.is_dead()) {
      if ((is_write && context_.strikes(Fault::replica_crash_after_write, 0.002, client_.name)) ||
          (trip.needs_more_commits &&
           context_.strikes(Fault::replica_crash_between_commits, 0.6, client_.name))) {
        client_.crash();
      } else if (context_.strikes(Fault::replica_freeze_in_request, 0.0005, client_.name)) {
        client_.host.freeze(context_.dice.between(100ms, 6s));
      }
    }
    const bool is_lost = is_write && context_.strikes(Fault::store_reply_lost, 0.025, client_.name);
    if (server_.is_slow()) co_await sleep_for(latency());
    co_await SwitchTo{trip.home};
    end(trip);
    if (is_lost) throw unavailable();
  }

  // Ends on the store's loop.
  Task<> travel(Duration span) {
    co_await SwitchTo{*server_.loop};
    co_await sleep_for(span);
  }

  void end(const Trip& trip) {
    --in_flight_;
    last_latency_ = context_.simulation.elapsed() - trip.began;
  }

  Duration latency() {
    return server_.is_slow() ? context_.dice.between(5ms, 400ms) : context_.dice.between(50us, 2ms);
  }

  Task<> land_late(Task<Committed> work) {
    co_await sleep_for(store_timeout + context_.dice.between(1ms, 4s));
    Outcome<Committed> unheard;  // The replica may have closed its connection.
    co_await unheard.capture(std::move(work));
  }

  static Task<Time> local_time() { co_return wall_now(); }

  Context& context_;
  StoreServer& server_;
  StoreClient& client_;
  std::unique_ptr<Store> engine_ = server_.database.connect();
  HintChannel hints_;
  remote::Clock clock_;
  std::size_t in_flight_ = 0;
  Duration last_latency_{}, last_in_order_{};
};

}  // namespace

std::unique_ptr<Store> link_to_store(Context& context, StoreServer& server, StoreClient& client) {
  return std::make_unique<StoreLink>(context, server, client);
}

}  // namespace weir::simulator
