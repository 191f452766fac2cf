#include <set>

#include <gmock/gmock.h>

#include "store/contract/harness.hpp"
#include "store/layout/indexing.hpp"
#include "store/postgres/test_engine.hpp"

// What is particular to this engine, and needs no replica around it.
namespace weir::postgres {
namespace {

using namespace contract;

class PostgresStoreTest : public testing::Test, public Harness {
 protected:
  void SetUp() override {
    auto fresh = std::make_unique<TestEngine>();
    options = fresh->options;
    start(std::move(fresh));
    parameters = parse_url(options.url, "", options.timeout);
  }

  void TearDown() override { run(close_session()); }

  // In a session that stays open, and finds Weir's tables by their bare names. Gives the first number.
  std::int64_t sql(const std::string& text) { return run(ask(text)); }

  Task<std::int64_t> ask(std::string text) {
    if (!session_) {
      session_ = co_await Connection::open(Loop::current(), parameters, options.schema);
      co_await session_->run_script(
          "SET default_transaction_isolation = 'read committed'; SET search_path = " + options.schema, 20s);
    }
    const Statement statement = Statement::plain(std::move(text));
    const Rows rows = (co_await session_->run({&statement, 1}, 20s)).front();
    co_return rows.size() == 0 ? 0 : rows.front().number(0);
  }

  Task<std::unique_ptr<Connection>> hold_snapshot() const {
    auto holder = co_await Connection::open(Loop::current(), parameters, "");
    co_await holder->run_script("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id()", 20s);
    co_return holder;
  }

  Task<> close_session() { co_return session_.reset(); }

  Commit indexing(std::vector<IndexKey> added, std::vector<IndexKey> removed = {}) const {
    return {.unindexed = std::move(removed), .indexed = std::move(added), .now = now};
  }

  PostgresOptions options;
  ConnectionParameters parameters;

 private:
  std::unique_ptr<Connection> session_;
};

Task<std::vector<Rows>> send_together(ConnectionParameters parameters, std::vector<Statement> statements) {
  const auto connection = co_await Connection::open(Loop::current(), parameters, "");
  co_return co_await connection->exchange(statements, 20s);
}

TEST_F(PostgresStoreTest, AStatementThatIsSkippedAfterAFailureGivesItsCause) {
  const auto answers =
      run(send_together(parameters, {Statement::plain("SELECT 1 / 0"), Statement::plain("SELECT 1")}));
  EXPECT_THAT([&] { answers.at(1).check(); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("division by zero")));
}

Task<> report_often(Store& store, Append append) {
  for (int count = 0; count < 30; ++count) co_await append_report(store, append);
}

Task<> add_often(Store& store, Time now) {
  for (int count = 0; count < 200; ++count) co_await store.adjust("number", {.added = 1}, now + 1h, now);
}

TEST_F(PostgresStoreTest, HintsFromSeveralReplicasComeWholeAndInOrder) {
  const Job first = add_running(ann), second = add_running(ann), third = add_running(ann);
  const auto other = make_postgres_store(options), another = make_postgres_store(options);
  run(other->open({}));
  run(another->open({}));
  run(store->watch(ann));
  std::vector<Task<>> writers;
  Append with_progress = append_of(second, {entry_of(second.id, every_byte(), 2)});
  with_progress.progress = "half";
  writers.push_back(report_often(*store, append_of(first, {entry_of(first.id, "own")})));
  writers.push_back(report_often(*other, with_progress));
  writers.push_back(report_often(*another, append_of(third, {entry_of(third.id, "third")})));
  run(all(std::move(writers)));
  run(other->broadcast(std::string(100'000, 'b')));
  run(other->close());
  run(another->close());

  ASSERT_TRUE(eventually([&] { return heard().changes.size() == 90 && !heard().broadcasts.empty(); }));
  std::vector<Entry> carried;
  Cursor head;
  for (const Change& change : heard().changes) {
    EXPECT_EQ(change.before, std::exchange(head, change.head));
    EXPECT_EQ(change.progress.has_value(), change.job == second.id);
    carried.insert(carried.end(), change.entries.begin(), change.entries.end());
  }
  EXPECT_EQ(carried, read(ann).entries);
  EXPECT_EQ(heard().broadcasts, std::vector{std::string(100'000, 'b')});
}

TEST_F(PostgresStoreTest, CallersWhoAskForADocumentTogetherShareAStatement) {
  sql("CREATE OR REPLACE FUNCTION find_document(its_collection bytea, its_key bytea, OUT value bytea, "
      "OUT expires int8) LANGUAGE sql AS 'SELECT gen_random_uuid()::text::bytea, NULL::int8'");
  std::vector<Task<std::optional<std::string>>> reads;
  reads.reserve(200);
  for (int count = 0; count < 200; ++count) reads.push_back(store->get_document("types", "demo", now += 1us));
  const auto answers = run(all(std::move(reads)));
  EXPECT_LT(std::set(answers.begin(), answers.end()).size(), answers.size());
}

Task<> commit_to(Store& store, std::size_t partition, Time now) {
  Commit commit{.partition = partition, .counters = {{"writes", 1}}, .now = now};
  co_await store.commit(std::move(commit));
}

TEST_F(PostgresStoreTest, ALargeBatchThatWaitsForALockHoldsUpNoOtherPartition) {
  sql("SELECT count(pg_advisory_lock(lock_space(), 0))");
  const auto write_then_unlock = [](auto& test, Store& store, Time now) -> Task<> {
    while (co_await test.ask("SELECT count(*) FROM pg_locks WHERE NOT granted AND classid = lock_space()") ==
           0)
      continue;
    co_await commit_to(store, 1, now);
    EXPECT_EQ(co_await store.counter(0, "writes"), 0);
    co_await test.ask("SELECT count(pg_advisory_unlock_all())");
  };
  std::vector<Task<>> writers;
  writers.reserve(101);
  for (int count = 0; count < 100; ++count) writers.push_back(commit_to(*store, 0, now));
  writers.push_back(write_then_unlock(*this, *store, now));
  run(all(std::move(writers)));
  EXPECT_EQ(run(store->counter(0, "writes")), 100);
}

TEST_F(PostgresStoreTest, AMemberThatIsThereAlreadyDoesNotKeepOthersOut) {
  const IndexKey first{"list", {now, "a"}}, second{"list", {now, "b"}}, third{"list", {now, "c"}};
  run(store->commit(indexing({second})));
  run(store->commit(indexing({first, second, third})));
  EXPECT_EQ(run(store->scan({.index_name = "list"})), (std::vector{first.entry, second.entry, third.entry}));
}

TEST_F(PostgresStoreTest, AFloorHidesNothingThatIsAddedBelowIt) {
  std::vector<IndexKey> keys;
  keys.reserve(200);
  for (int second = 0; second < 200; ++second) keys.push_back({"list", {now + second * 1s, "job"}});
  const IndexKey last = keys.back(), early{"list", {now - 1h, "early"}};
  run(store->commit(indexing(keys)));
  keys.pop_back();
  run(store->commit(indexing({}, keys)));
  ASSERT_TRUE(eventually(
      [&] { return sql("SELECT max(position) FROM floors") == as_number(keys.back().entry.time); }));

  run(store->commit(indexing({early})));
  EXPECT_EQ(run(store->scan({.index_name = "list"})), (std::vector{early.entry, last.entry}));
  EXPECT_EQ(run(store->scan({.index_name = "list", .newest_first = true})),
            (std::vector{last.entry, early.entry}));
}

TEST_F(PostgresStoreTest, LookupsTouchNoMorePagesAfterChurnBesideALongTransaction) {
  const Job job = add_running(ann);
  const auto churn = [&] {
    for (int round = 0; round < 5; ++round) {
      run(report_often(*store, append_of(job, {entry_of(job.id, "line")})));
      Commit in{.partition = partition_of(ann), .now = now}, out = in;
      for (int count = 0; count < 400; ++count)
        in.enqueued.push_back({"lane", {"group"}, {now += 1us, "job"}});
      out.dequeued = in.enqueued;
      run(store->commit(in));
      run(store->commit(out));
    }
    return eventually([&] { return sql("SELECT max(position) FROM floors") == as_number(now); });
  };
  const auto pages_of_lookups = [&] {
    sql("BEGIN");
    const std::string count =
        "SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::int8 FROM pg_class WHERE "
        "relnamespace = current_schema()::regnamespace";
    const std::int64_t before = sql(count);
    sql(fmt::format("SELECT count(*) FROM load_jobs('{{{}}}')", job.id));
    sql("SELECT count(*) FROM list_queue(ARRAY['qlane\\036group'::bytea], '{5}')");
    const std::int64_t pages = sql(count) - before;
    sql("COMMIT");
    return pages;
  };

  const auto holder = run(hold_snapshot());
  const IndexEntry straggler{now, "waits"};
  run(store->commit({.partition = partition_of(ann), .enqueued = {{"lane", {"group"}, straggler}}}));
  ASSERT_TRUE(churn());
  pages_of_lookups();  // The first also plans them.
  const std::int64_t early = pages_of_lookups();
  for (int more = 0; more < 4; ++more) ASSERT_TRUE(churn());
  EXPECT_GT(early, 0);
  EXPECT_LE(pages_of_lookups(), early + 6);

  const IndexEntry late{now + 1s, "late"}, earliest{straggler.time - 1s, "earliest"};
  for (const IndexEntry& entry : {late, earliest}) {
    EXPECT_EQ(run(store->front({.lanes = {{"lane"}}, .jobs = 5})).at(0).jobs.front(), straggler);
    run(store->commit({.partition = partition_of(ann), .enqueued = {{"lane", {"group"}, entry}}}));
  }
  EXPECT_EQ(run(store->front({.lanes = {{"lane"}}, .jobs = 5})).at(0).jobs,
            (std::vector{earliest, straggler, late}));
}

TEST_F(PostgresStoreTest, AScanOfOnePartitionReadsNothingOfTheOthers) {
  Commit busy = indexing({});
  for (int count = 0; count < 5000; ++count) busy.indexed.push_back({"list", {now + count * 1us, "job"}});
  run(store->commit(busy));
  sql("BEGIN");
  EXPECT_EQ(sql("SELECT count(*) FROM scan_backwards('ilist', 1, 9223372036854775807, '', 50)"), 0);
  EXPECT_EQ(sql("SELECT count(*) FROM scan_forwards('ilist', 0, 0, '', 9223372036854775807, 50)"), 50);
  EXPECT_EQ(sql("SELECT pg_stat_get_xact_tuples_returned('lists_pkey'::regclass)"), 50);
  sql("COMMIT");
}

TEST_F(PostgresStoreTest, AnOldEntryInOnePartitionHoldsDownNoFloorOfAnother) {
  const auto holder = run(hold_snapshot());
  run(store->commit({.partition = 1, .indexed = {{"list", {now - 1h, "old"}}}}));
  std::vector<IndexKey> keys;
  keys.reserve(2000);
  for (int count = 0; count < 2000; ++count) keys.push_back({"list", {now + count * 1us, "job"}});
  run(store->commit(indexing(keys)));
  run(store->commit(indexing({}, keys)));
  ASSERT_TRUE(eventually([&] { return sql("SELECT count(*) FROM floors") > 0; }));
  sql("BEGIN");
  EXPECT_EQ(sql("SELECT count(*) FROM scan_forwards('ilist', NULL, 0, '', 9223372036854775807, 1)"), 1);
  EXPECT_LE(sql("SELECT pg_stat_get_xact_tuples_returned('lists_pkey'::regclass)"), 2);
  sql("COMMIT");
}

TEST_F(PostgresStoreTest, ReplicasAdjustOneNumberAtOnceWhateverTheDefaultIsolation) {
  const auto other = make_postgres_store(options);
  run(other->open({}));
  std::vector<Task<>> adders;
  for (Store* each : {store.get(), other.get()}) adders.push_back(add_often(*each, now));
  Outcome<void> outcome;
  run(outcome.capture(all(std::move(adders))));
  run(other->close());
  outcome.take();
  EXPECT_EQ(run(store->adjust("number", {}, now + 1h, now)), 400);
}

TEST_F(PostgresStoreTest, RegistersAreErasedOnlyIfTheyAreEmptyAndHaveLainUnused) {
  const auto add_to = [&](const char* name, std::int64_t delta) {
    run(store->commit({.counters = {{name, delta}}, .now = now}));
  };
  add_to("kept", 1);
  add_to("emptied", 1);
  add_to("emptied", -1);
  run(store->adjust("rate", {.added = 1}, now + 1min, now));
  const auto sweep_at = [&](Time time) {
    sql(fmt::format("SELECT sweep_unused(0, {})::int4::int8", as_number(time)));
  };

  sweep_at(now);
  EXPECT_EQ(sql("SELECT (SELECT count(*) FROM registers) + (SELECT count(*) FROM numbers)"), 3);
  sweep_at(now + 11min);
  EXPECT_EQ(sql("SELECT (SELECT count(*) FROM registers) + (SELECT count(*) FROM numbers)"), 1);
  add_to("emptied", 5);
  EXPECT_EQ(run(store->counter(0, "kept")), 1);
  EXPECT_EQ(run(store->counter(0, "emptied")), 5);
}

}  // namespace
}  // namespace weir::postgres
