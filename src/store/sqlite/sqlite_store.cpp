#include "store/sqlite/sqlite_store.hpp"

#include <atomic>
#include <list>

#include <fmt/format.h>

#include "platform/base/clock_steps.hpp"
#include "platform/runtime/concurrency.hpp"
#include "store/layout/indexing.hpp"
#include "store/sqlite/blobs.hpp"
#include "store/sqlite/files.hpp"
#include "store/sqlite/format.hpp"
#include "store/sqlite/hints.hpp"
#include "store/sqlite/indexes.hpp"
#include "store/sqlite/jobs.hpp"
#include "store/sqlite/memory.hpp"
#include "store/sqlite/queue.hpp"
#include "store/sqlite/reader.hpp"
#include "store/sqlite/writer.hpp"

namespace weir::sqlite {
namespace {

constexpr std::size_t reader_threads = 2;
constexpr std::size_t documents_per_sweep = 1000;

// A group ends at these, so that it holds up those behind it for only a few milliseconds.
constexpr std::size_t writes_per_group = 1024, reads_per_group = 32, bytes_per_group = 1 << 20;
constexpr std::size_t max_queued_write_bytes = 64 << 20, max_queued_reads = 100'000;
// What erasing or reading weighs among the writes.
constexpr std::size_t weight_without_bytes = bytes_per_group / 64;

std::size_t lane_of(std::string_view name) { return std::hash<std::string_view>{}(name); }
std::size_t lane_of(const User& user) { return user.hash(); }

std::size_t bytes_of(const Commit& commit) {
  std::size_t bytes = 0;
  for (const JobWrite& write : commit.jobs) {
    bytes += line_bytes(write.entries) + (write.description ? write.description->size() : 0) +
             (write.progress ? write.progress->size() : 0);
    for (const auto& [name, text] : write.attachments) bytes += text.size();
  }
  return bytes;
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(SqliteOptions options)
      : options_{std::move(options)},
        writes_{{options_.write_queue, max_queued_write_bytes, writes_per_group, bytes_per_group,
                 "store.write_queue"}} {}

  // Opening and closing wait for the disk, so they leave the caller's loop.
  Task<> open(Listener listener) override {
    hints_.listen(std::move(listener));
    const auto aside = start_loop("sqlite-open");
    co_await run_on(*aside, start());
  }

  Task<> close() override {
    const auto aside = start_loop("sqlite-close");
    co_await run_on(*aside, stop());
  }

  Task<> check() override {
    std::optional<std::int64_t> written;
    const auto read_probe = [](Connection& db) { return db.value<std::int64_t>("read_probe"); };
    co_await look({}, read_probe);
    co_await writes_.submit(
        {.essential = true, .run = [&](Connection& db) { written = db.value<std::int64_t>("write_probe"); }});
    if (co_await look({}, read_probe) < written) {
      throw store_problem("store_unavailable", "the database does not show what was just written");
    }
  }

  [[nodiscard]] Time now() const override { return clock_.at(wall_now(), steady_now()); }

  [[nodiscard]] StorePressure pressure() const override {
    StorePressure pressure = writes_.pressure();
    const StorePressure reading = reads_.pressure();
    pressure.latency = std::max(pressure.latency, reading.latency);
    pressure.operations += reading.operations;
    pressure.errors += reading.errors;
    return pressure;
  }

  [[nodiscard]] metrics::Distribution latencies() const override {
    return writes_.latencies.read() += reads_.latencies.read();
  }

  Task<std::optional<JobRecord>> load(JobId id) override {
    const bool held = journal_.holds(id);
    const auto run = [&](Connection& db) {
      auto record = sqlite::load(db, id);
      if (held && record) journal_.complete(id, *record);
      return record;
    };
    co_return co_await look({.lane = lane_of(id)}, run, held);
  }

  Task<Attachments> attachments(JobId id, std::vector<std::string> names) override {
    co_return co_await look({.lane = lane_of(id), .bytes = names.empty() ? bytes_per_group : 0},
                            [&](Connection& db) { return sqlite::attachments(db, id, names); });
  }

  Task<Committed> commit(Commit commit) override {
    Written written;
    const auto run = [&](Connection& db) { written = journal_.commit(db, sequence_, commit); };
    const auto tell = [&] {
      if (written.work_ready) hints_.note_work();
      for (std::size_t index = 0; index < written.logs.size(); ++index) {
        JobWrite& write = commit.jobs[index];
        hints_.changed(write.user, write.id, std::move(written.logs[index]), std::move(write.entries));
      }
    };
    // std::ref spares the hot path two allocations.
    co_await writes_.submit(
        {.lane = commit.jobs.empty() ? commit.partition : lane_of(commit.jobs.front().user),
         .bytes = bytes_of(commit),
         .essential = commit.essential,
         .spares_tables = Journal::may_hold(commit),
         .run = std::ref(run),
         .committed = std::ref(tell)});
    co_return std::move(written.reply);
  }

  Task<> announce(User user, Entry entry) override {
    LogWrite written;
    const auto run = [&](Connection& db) {
      journal_.file(db, user);
      written = sqlite::announce(db, sequence_.term, user, entry);
    };
    co_await writes_.submit(
        {.lane = lane_of(user), .bytes = entry.lines.size(), .run = run, .committed = [&] {
           hints_.changed(user, {}, written, {std::move(entry)});
         }});
  }

  Task<Page> read(Read read) override {
    const bool held = journal_.holds(read.user.key());
    const auto run = [&](Connection& db) {
      Page page = sqlite::read(db, read);
      if (held) journal_.complete(read, page);
      return page;
    };
    co_return co_await look({.lane = lane_of(read.user), .bytes = std::min(read.max_bytes, bytes_per_group)},
                            run, held);
  }

  Task<bool> purge(User user, JobId id, std::vector<IndexKey> indexed) override {
    bool gone = false;
    co_await erase([&](Connection& db) {
      journal_.file(db, user);
      gone = sqlite::purge(db, id, indexed);
    });
    co_return gone;
  }

  Task<> purge_announcements(User user) override {
    co_await erase([&](Connection& db) { sqlite::purge_announcements(db, user); });
  }

  Task<std::vector<IndexEntry>> scan(Scan scan) override {
    co_return co_await look({.lane = lane_of(scan.index_name)},
                            [&](Connection& db) { return sqlite::scan(db, scan); });
  }

  Task<std::vector<QueueLine>> front(QueueQuery query) override {
    co_return co_await look({}, [&](Connection& db) { return sqlite::front(db, query); });
  }

  Task<std::vector<std::string>> tenants_of(std::string name, std::size_t limit) override {
    co_return co_await look({.lane = lane_of(name)}, [&](Connection& db) {
      TenantSearch search{name, limit};
      while (search.from())
        search.step(db.value<std::string>("first_index_from", *search.from()).value_or(""));
      return search.tenants();
    });
  }

  Task<std::int64_t> counter(std::size_t partition, std::string name) override {
    const bool held = journal_.holds(name);
    const auto run = [&](Connection& db) {
      return read_counter(db, partition, name) + (held ? journal_.unfiled(name) : 0);
    };
    co_return co_await look({}, run, held);
  }

  Task<std::map<std::string, std::int64_t>> totals() override { return look({}, sqlite::totals); }

  Task<> put_chunk(JobId job, Blob blob, std::size_t index, std::string bytes, bool essential,
                   Time now) override {
    co_await writes_.submit(
        {.lane = lane_of(job), .bytes = bytes.size(), .essential = essential, .run = [&](Connection& db) {
           sqlite::put_chunk(db, job, blob, index, bytes, now);
         }});
  }

  Task<std::optional<std::string>> get_chunk(JobId job, Blob blob, std::size_t index) override {
    co_return co_await look({.lane = lane_of(job), .bytes = chunk_bytes},
                            [&](Connection& db) { return sqlite::get_chunk(db, job, blob, index); });
  }

  Task<> put_document(std::string collection, Document document, Time /*now*/) override {
    co_await write_document("put_document", std::move(collection), std::move(document));
  }

  Task<bool> add_document(std::string collection, std::string key, std::string value) override {
    return write_document("add_document", std::move(collection), {std::move(key), std::move(value)});
  }

  Task<std::optional<std::string>> get_document(std::string collection, std::string key, Time now) override {
    require_open();
    co_return documents_.get({std::move(collection), std::move(key)}, now);
  }

  Task<std::vector<Document>> list_documents(std::string collection, Time now) override {
    require_open();
    co_return documents_.list(collection, now);
  }

  Task<bool> erase_document(std::string collection, std::string key) override {
    bool existed = false;
    co_await erase([&](Connection& db) { existed = db.run("erase_document", collection, key) > 0; },
                   [&] { documents_.erase({collection, key}); });
    co_return existed;
  }

  Task<std::int64_t> adjust(std::string name, Adjustment adjustment, Time expires, Time /*now*/) override {
    co_return lone_numbers_.adjust(std::move(name), adjustment, expires);
  }

  Task<std::vector<Document>> presence(std::string presence_set, std::optional<Document> member,
                                       Time now) override {
    if (member && member->value.empty()) {
      presence_sets_.erase({presence_set, member->key});
    } else if (member) {
      if (!presence_sets_.has_room(presence_set, *member))
        throw store_problem("store_busy", "the presence sets have no room for another member");
      presence_sets_.put(presence_set, std::move(*member));
    }
    co_return presence_sets_.list(presence_set, now);
  }

  Task<> broadcast(std::string message) override { co_return hints_.broadcast(message); }

  Task<> watch(User user) override { co_return hints_.watch(user); }
  void unwatch(const User& user) override { hints_.unwatch(user); }

  Task<> sweep(Time now) override {
    lone_numbers_.sweep(now);
    presence_sets_.sweep(now);
    std::vector<Collections::Name> expired;
    const auto run = [&](Connection& db) {
      sweep_blobs(db, now);
      expired.clear();
      Rows rows = db.query("erase_expired_documents", now, documents_per_sweep);
      for (Collections::Name name; rows.next(name.first, name.second);) expired.push_back(name);
    };
    co_await erase(run, [&] {
      for (const auto& name : expired) documents_.erase(name);
    });
    // A few at a time, so that other writes pass between.
    for (bool more = true; more;) {
      co_await erase([&](Connection& db) { more = journal_.file_older(db, now - Journal::max_age); });
    }
  }

 private:
  Task<bool> write_document(Query query, std::string collection, Document document) {
    if (!is_essential(collection) && !documents_.has_room(collection, document)) {
      throw store_problem("store_full", "job types and sessions have taken all the room that they may");
    }
    bool written = false;
    co_await writes_.submit({.bytes = document.value.size(),
                             .essential = is_essential(collection),
                             .run =
                                 [&](Connection& db) {
                                   written = db.run(query, collection, document.key, document.expires,
                                                    document.value) > 0;
                                 },
                             .committed =
                                 [&] {
                                   if (written) documents_.put(std::move(collection), std::move(document));
                                 }});
    co_return written;
  }

  Task<> start() {
    try {
      lock_.emplace(options_.path);
      Connection db{options_.path};
      migrate(db);
      load_documents(db);
      journal_.open(options_.path, options_.sync);
      journal_.begin(db);
      sequence_ = {Term{random_id()}, db.value<std::int64_t>("last_turn").value()};
      writer_.emplace(std::move(db), options_, writes_, journal_, [this] { hints_.end_group(); });
      while (readers_.size() < reader_threads) readers_.emplace_back(options_.path, reads_);
      open_ = true;
    } catch (const std::runtime_error& error) {
      release();
      throw_opening_failure(error);
    }
    co_return;
  }

  [[noreturn]] void throw_opening_failure(const std::runtime_error& error) const {
    const auto* failure = dynamic_cast<const Error*>(&error);
    std::string detail = fmt::format("cannot open the database {}: {}", options_.path.string(), error.what());
    if (failure != nullptr && failure->locked()) throw store_problem("store_busy", detail);
    if (failure != nullptr && failure->unreadable()) detail += "; check the path, or restore a backup";
    throw std::runtime_error{detail};
  }

  void load_documents(Connection& db) {
    documents_.clear();
    Rows rows = db.query("all_documents");
    Document each;
    for (std::string collection; rows.next(collection, each.key, each.value, each.expires);) {
      documents_.put(collection, each);
    }
  }

  Task<> stop() { co_return release(); }

  // The writer's connection closes last, and so folds the write-ahead log into the file.
  void release() {
    open_ = false;
    readers_.clear();
    writer_.reset();
    journal_.close();
    lock_.reset();
  }

  void require_open() const {
    if (!open_) throw store_problem("store_unavailable", "the database is not open");
  }

  // What the journal holds, only the writer can see. Reads must pass whatever keeps writes out.
  template <typename Lookup>
  Task<std::invoke_result_t<Lookup, Connection&>> look(Work work, Lookup lookup, bool in_journal = false) {
    std::invoke_result_t<Lookup, Connection&> found;
    work.run = [&](Connection& db) { found = lookup(db); };
    work.essential = work.spares_tables = in_journal;
    if (in_journal) work.bytes = std::min(work.bytes, weight_without_bytes);
    co_await (in_journal ? writes_ : reads_).submit(std::move(work));
    co_return found;
  }

  // Erasing is what frees a full store, so it is essential.
  Operation erase(std::function<void(Connection&)> run, std::function<void()> committed = {}) {
    return writes_.submit({.bytes = weight_without_bytes,
                           .essential = true,
                           .run = std::move(run),
                           .committed = std::move(committed)});
  }

  const SqliteOptions options_;
  mutable ForwardClock clock_;
  OperationQueue writes_;
  OperationQueue reads_{{max_queued_reads, SIZE_MAX, reads_per_group, bytes_per_group}};
  Journal journal_;
  HintSender hints_;
  LoneNumbers lone_numbers_;
  Collections presence_sets_;

  Collections documents_;  // They mirror the database. The writer updates them after each commit.

  std::atomic<bool> open_ = false;
  Sequence sequence_;  // The writer's.
  std::optional<DatabaseLock> lock_;
  std::optional<Writer> writer_;
  std::list<Reader> readers_;
};

}  // namespace
}  // namespace weir::sqlite

std::unique_ptr<weir::Store> weir::make_sqlite_store(SqliteOptions options) {
  return std::make_unique<sqlite::SqliteStore>(std::move(options));
}
