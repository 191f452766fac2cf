#include "store/postgres/postgres_store.hpp"

#include <mutex>

#include "store/layout/indexing.hpp"
#include "store/postgres/link.hpp"
#include "store/postgres/pages.hpp"
#include "store/postgres/queue_front.hpp"

namespace weir::postgres {
namespace {

std::size_t bytes_of(const Commit& commit) {
  std::size_t bytes = 0;
  for (const JobWrite& write : commit.jobs) {
    bytes += line_bytes(write.entries) + (write.description ? write.description->size() : 0) +
             (write.state ? write.state->text.size() : 0) + (write.progress ? write.progress->size() : 0);
    for (const auto& [name, text] : write.attachments) bytes += text.size();
  }
  return bytes;
}

std::vector<Document> documents_of(const Rows& rows) {
  std::vector<Document> documents;
  for (const Row row : rows.all())
    documents.push_back(
        {row.text(0), row.text(1), row.is_null(2) ? std::nullopt : std::optional{row.time(2)}});
  return documents;
}

std::optional<std::string> text_of(const Rows& rows) {
  return rows.front().is_null(0) ? std::nullopt : std::optional{rows.front().text(0)};
}

// Statements are built, and most rows decoded, on the caller's loop; only the sending hops to the link's.
class PostgresStore : public Store {
 public:
  explicit PostgresStore(PostgresOptions options) : setup_{std::move(options)} {}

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
    co_await run_on(link->loop, link->counted(link->check()));
  }

  Task<> confirm(std::optional<std::size_t> /*partition*/) override {
    const auto link = open_link();
    co_await run_on(link->loop, link->confirm());
  }

  Task<> sweep(Time now) override {
    const auto link = open_link();
    co_await run_on(link->loop, link->upkeep.sweep(now));
  }

  [[nodiscard]] Time now() const override { return setup_.clock.at(boot_now()); }
  [[nodiscard]] std::optional<Duration> clock_age() const override { return setup_.clock.age(boot_now()); }

  Task<Time> read_clock(std::size_t /*partition*/) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->standbys.read_clock());
  }

  [[nodiscard]] StorePressure pressure() const override { return setup_.backlog.pressure(); }
  [[nodiscard]] metrics::Distribution latencies() const override { return setup_.backlog.latencies.read(); }

  Task<std::optional<JobRecord>> load(JobId id) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->counted(link->reader.load(std::move(id))));
  }

  Task<Attachments> attachments(JobId id, std::vector<std::string> names) override {
    Columns<Bytes> wanted;
    for (const std::string& name : names) wanted.add(name);
    Attachments found;
    for (const Row row : (co_await ask(Statement::call("find_attachments", id, wanted))).all())
      found[row.text(0)] = row.text(1);
    co_return found;
  }

  Task<Committed> commit(Commit commit) override {
    const Terms terms{commit.partition, commit.essential, bytes_of(commit)};
    co_return (co_await write(std::move(commit), terms)).committed;
  }

  Task<bool> purge(User user, JobId id, std::vector<IndexKey> indexed) override {
    const Terms terms{partition_of(user), true};
    co_return (co_await write(Purge{std::move(user), std::move(id), std::move(indexed)}, terms)).answer;
  }

  Task<Page> read(Read read) override { co_return page_of(read, co_await ask(read_statement(read))); }

  Task<> announce(User user, Entry entry) override {
    const Terms terms{partition_of(user), false, entry.lines.size()};
    co_await write(Announcement{std::move(user), std::move(entry)}, terms);
  }

  Task<> purge_announcements(User user) override {
    co_await write(Statement::call("trim_entries", user.key(), 0), {partition_of(user), true});
  }

  Task<std::vector<IndexEntry>> scan(Scan scan) override {
    co_return index_entries_of(co_await ask(scan_statement(scan)));
  }

  Task<std::vector<std::string>> tenants_of(std::string name, std::size_t limit) override {
    const std::string prefix = index_list("");
    TenantSearch search{std::move(name), limit};
    while (search.from()) {
      const std::string next =
          (co_await ask(Statement::call("first_list_from", index_list(*search.from())))).front().text(0);
      search.step(next.starts_with(prefix) ? next.substr(prefix.size()) : "");
    }
    co_return search.tenants();
  }

  Task<std::vector<QueueLine>> front(QueueQuery query) override {
    QueueFront front{query};
    while (auto fetch = front.next_fetch()) front.take(co_await ask(std::move(*fetch)));
    co_return std::move(front.lines);
  }

  Task<std::int64_t> counter(std::size_t partition, std::string name) override {
    Columns<Bytes> keys;
    keys.add(counter_key(partition, name));
    keys.add(Totals::key(partition));
    std::int64_t count = 0;
    for (const Row row : (co_await ask(Statement::call("find_registers", keys))).all())
      count += row.number(2) + Totals::decode(row.view(3)).counts[name];
    co_return count;
  }

  Task<std::map<std::string, std::int64_t>> totals() override {
    Columns<Bytes> keys;
    for (std::size_t partition = 0; partition < partition_count; ++partition)
      keys.add(Totals::key(partition));
    std::map<std::string, std::int64_t> sums;
    for (const Row row : (co_await ask(Statement::call("find_registers", keys))).all()) {
      for (const auto& [name, count] : Totals::decode(row.view(3)).counts) sums[name] += count;
    }
    co_return sums;
  }

  Task<std::int64_t> adjust(std::string name, Adjustment adjustment, Time expires, Time /*now*/) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop,
                              link->counted(link->reader.adjust({std::move(name), adjustment, expires})));
  }

  Task<std::vector<Document>> presence(std::string presence_set, std::optional<Document> member,
                                       Time now) override {
    Statement statement =
        member
            ? Statement::call("post_presence", presence_set, member->key, member->value, member->expires, now)
            : Statement::call("post_presence", presence_set, std::nullopt, std::nullopt, std::nullopt, now);
    statement.is_apart = member.has_value();
    const auto link = open_link();
    Reader& reader = member ? link->presence : link->reader;
    co_return documents_of(co_await run_on(link->loop, link->counted(reader.run(std::move(statement)))));
  }

  Task<> put_document(std::string collection, Document document, Time /*now*/) override {
    co_await write(
        Statement::call("put_document", collection, document.key, document.value, document.expires, true),
        {catalogue_lock, is_essential(collection), document.value.size()});
  }

  Task<bool> add_document(std::string collection, std::string key, std::string value) override {
    co_return (co_await write(Statement::call("put_document", collection, key, value, std::nullopt, false),
                              {catalogue_lock, is_essential(collection), value.size()}))
        .answer;
  }

  Task<std::optional<std::string>> get_document(std::string collection, std::string key, Time now) override {
    const Rows found = co_await ask(Statement::call("find_document", collection, key));
    const bool has_expired = !found.front().is_null(1) && found.front().time(1) <= now;
    co_return has_expired ? std::nullopt : text_of(found);
  }

  Task<std::vector<Document>> list_documents(std::string collection, Time now) override {
    co_return documents_of(co_await ask(Statement::call("list_documents", collection, now)));
  }

  Task<bool> erase_document(std::string collection, std::string key) override {
    co_return (co_await write(Statement::call("erase_document", collection, key), {catalogue_lock, true}))
        .answer;
  }

  Task<> put_chunk(JobId job, Blob blob, std::size_t index, std::string bytes, bool essential,
                   Time now) override {
    co_await write(Statement::call("put_chunk", job, blob.id, index, bytes, now + unkept_blob_life),
                   {partition_of_job(job).value_or(0), essential, bytes.size()});
  }

  Task<std::optional<std::string>> get_chunk(JobId job, Blob blob, std::size_t index) override {
    co_return text_of(co_await ask(Statement::call("find_chunk", job, blob.id, index)));
  }

  Task<> broadcast(std::string message) override {
    const Terms terms{broadcast_lock, true, message.size()};
    co_await write(Broadcast{std::move(message)}, terms);
  }

  Task<> watch(User user) override {
    const auto link = open_link();
    co_await run_on(link->loop, link->feed.watch(std::move(user)));
  }

  void unwatch(const User& user) override {
    const auto link = link_if_open();
    if (!link) return;
    if (link->loop.is_current()) return link->feed.unwatch(user);
    link->loop.post([kept = std::weak_ptr{link}, user] {
      if (const auto link = kept.lock()) link->feed.unwatch(user);
    });
  }

  [[nodiscard]] std::optional<Duration> inbox_interval() const override {
    return setup_.options.poll_interval;
  }

  Task<std::vector<InboxItem>> list_inbox(std::size_t limit, std::size_t max_body_bytes) override {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->list_inbox(limit, max_body_bytes));
  }

  Task<std::optional<InboxItem>> find_in_inbox(JobId id, std::size_t max_body_bytes) override {
    const Rows rows = co_await ask(Statement::call("find_submission", id, max_body_bytes));
    co_return rows.size() == 0 ? std::nullopt : std::optional{inbox_item_of(rows.front())};
  }

 private:
  struct Terms {
    std::size_t lock = 0;
    bool is_essential = false;
    std::size_t bytes = 0;
  };

  [[nodiscard]] std::shared_ptr<Link> link_if_open() const {
    const std::scoped_lock lock{link_mutex_};
    return link_;
  }

  [[nodiscard]] std::shared_ptr<Link> open_link() const {
    auto link = link_if_open();
    if (!link) throw Failure{"the store is not open"};
    return link;
  }

  Task<Rows> ask(Statement statement) const {
    const auto link = open_link();
    co_return co_await run_on(link->loop, link->counted(link->reader.run(std::move(statement))));
  }

  Task<Write> write(Operation operation, Terms terms) const {
    const auto link = open_link();
    Write write{std::move(operation)};
    const auto access = terms.is_essential ? remote::Access::essential : remote::Access::write;
    co_await run_on(link->loop,
                    link->counted(link->writer.write(write, terms.lock, terms.is_essential, terms.bytes),
                                  access, terms.bytes));
    co_return write;
  }

  Setup setup_;
  mutable std::mutex link_mutex_;
  std::shared_ptr<Link> link_;
};

}  // namespace
}  // namespace weir::postgres

namespace weir {

std::unique_ptr<Store> make_postgres_store(PostgresOptions options) {
  return std::make_unique<postgres::PostgresStore>(std::move(options));
}

}  // namespace weir
