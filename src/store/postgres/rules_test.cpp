#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "store/postgres/failure.hpp"
#include "store/postgres/news.hpp"
#include "store/postgres/registers.hpp"
#include "store/postgres/snapshot.hpp"
#include "store/postgres/standby_rules.hpp"
#include "store/postgres/url.hpp"

namespace weir::postgres {
namespace {

Snapshot any_snapshot() {
  Snapshot snapshot{*rc::gen::inRange<std::int64_t>(1, 20)};
  snapshot.also_unseen =
      *rc::gen::container<std::set<std::int64_t>>(static_cast<std::size_t>(snapshot.first_unseen / 4),
                                                  rc::gen::inRange<std::int64_t>(0, snapshot.first_unseen));
  return snapshot;
}

RC_GTEST_PROP(Snapshots, AMergedOneHasSeenWhatEitherHad, ()) {
  const Snapshot first = any_snapshot(), second = any_snapshot();
  Snapshot merged = first;
  merged.merge(second);
  for (std::int64_t xid = 0; xid < 22; ++xid)
    RC_ASSERT(merged.has_seen(xid) == (first.has_seen(xid) || second.has_seen(xid)));
}

TEST(Snapshots, AreReadAsPostgresqlWritesThem) {
  EXPECT_EQ(Snapshot::parse("10:20:10,14"), (Snapshot{20, {10, 14}}));
  EXPECT_EQ(Snapshot::parse("5000000000:5000000000:"), Snapshot{5'000'000'000});
}

// These bytes are the stored format.
TEST(Registers, KeepTheirKeysAndEncoding) {
  using namespace std::string_literals;
  EXPECT_EQ(counter_key(3, "r"), "c\3r");
  EXPECT_EQ((Log{{300, 1, {{7, 0}}}, 2}.encode()), "\xac\2\1\2\7\0"s);
  EXPECT_EQ(Log::decode("\xac\2\1\2\7\0"s).bounds, (LogBounds{300, 1, {{7, 0}}}));
  EXPECT_EQ((Group{5, {{"a", 2}}}.encode()), "\5\1a\2");
  EXPECT_EQ((Totals{{{"gone", 0}}}.encode()), "");
  EXPECT_EQ(Totals::decode(Totals{{{"owed", -1}}}.encode()).counts.at("owed"), -1);
}

TEST(StandbyRules, OneThatGoesIsGivenUpAfterAWhileUnlessItWasTheLast) {
  EXPECT_EQ(standbys_to_expect(0, 2, 0s), 2U);
  EXPECT_EQ(standbys_to_expect(3, 2, 29s), 3U);
  EXPECT_EQ(standbys_to_expect(3, 2, 30s), 2U);
  EXPECT_EQ(standbys_to_expect(3, 0, 24h), 1U);
  EXPECT_EQ(standbys_to_expect(0, 0, 24h), 0U);
}

TEST(Urls, TakeWeirsDefaultsOnlyWhereTheySayNothing) {
  const auto parse = [](const std::string& url) { return parse_url(url, "store.url", 2500ms); };
  EXPECT_EQ(parse("postgres://db/weir").at("target_session_attrs"), "primary");
  EXPECT_EQ(parse("postgres://a,b:5433/weir").at("target_session_attrs"), "read-write");
  EXPECT_EQ(parse("postgres://db/weir").at("connect_timeout"), "3");
  EXPECT_EQ(parse("postgres://db/weir?connect_timeout=9").at("connect_timeout"), "9");
  EXPECT_EQ(parse("postgres:///weir?host=/run/postgresql").at("host"), "/run/postgresql");
  EXPECT_EQ(parse("postgres://ann:a%40b@[::1]/weir").at("password"), "a@b");
  EXPECT_EQ(parse("postgres://db/we%40ir?user=ann@db").at("dbname"), "we@ir");
}

TEST(Failures, OnlyWhatAnOperatorMustMendIsLasting) {
  using enum Failure::Kind;
  EXPECT_EQ(Failure::of_connecting("FATAL:  sorry, too many clients already").kind, passing);
  EXPECT_EQ(Failure::of_connecting("FATAL:  the database system is starting up").kind, passing);
  EXPECT_EQ(Failure::of_connecting("FATAL:  no pg_hba.conf entry for host").kind, lasting);
  EXPECT_EQ(Failure::of_statement("42501", "permission denied").kind, lasting);
  EXPECT_EQ(Failure::of_statement("57P01", "terminating connection").kind, passing);
  EXPECT_EQ(Failure::of_connecting("a: refused\n\tIs it running?\nb: refused\n").detail,
            "cannot use PostgreSQL: a: refused; b: refused");
}

}  // namespace
}  // namespace weir::postgres
