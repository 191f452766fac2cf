#include "tools/migrate/migrate.hpp"

#include <gmock/gmock.h>

#include "platform/runtime/system_loop.hpp"
#include "protocol/status/heartbeat.hpp"

namespace weir::migrate {
namespace {

using namespace transfer;
using testing::HasSubstr;

class ListPort final : public Port {
 public:
  std::vector<Row> rows;
  std::string its_mark;
  Presence roster;
  std::size_t inbox = 0;
  std::function<void()> after_change = [] {};

  Task<bool> connect() override { co_return true; }
  Task<Presence> presence(std::string /*presence_set*/) override { co_return roster; }
  Task<> open() override { co_return; }
  Task<> close() override { co_return; }
  Task<std::size_t> inbox_size() override { co_return inbox; }
  Task<std::string> mark() override { co_return its_mark; }

  Task<> read(RowSink& sink) override {
    for (Row& row : std::vector{rows}) co_await sink.add(std::move(row));
  }
  Task<> write(std::span<const Row> page) override {
    rows.insert(rows.end(), page.begin(), page.end());
    co_return after_change();
  }
  Task<> clear() override {
    rows.clear();
    co_return after_change();
  }
  Task<> set_mark(std::string value) override {
    its_mark = std::move(value);
    co_return after_change();
  }
};

class Migrating : public testing::Test {
 protected:
  Migrating() {
    source.rows = {QueueRow{0, "lane", far_turn + 7, "late"}, QueueRow{0, "lane", far_turn, "early"}};
    for (std::int64_t number = 1; number <= 12'000; ++number)
      source.rows.emplace_back(CounterRow{0, std::to_string(number), number});
  }

  Result migrate() {
    return SystemLoop{}.run(run(source, target, {15s, [](const Progress&) {}}));
  }

  std::string failure() {
    try {
      migrate();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  // Once, when the target has its first page.
  void meanwhile(std::function<void()> action) {
    target.rows.clear();
    target.after_change = [this, action = std::move(action)]() mutable {
      if (!target.rows.empty() && action) std::exchange(action, nullptr)();
    };
  }

  void beat(ListPort& port, Duration ago) {
    port.roster.now = Time{1h};
    const Heartbeat heartbeat{.name = "weir1", .beat_at = port.roster.now - ago};
    port.roster.members = {{"id", write_heartbeat(heartbeat).finish()}};
  }

  static constexpr std::int64_t far_turn = 1LL << 60;
  ListPort source, target;
};

TEST_F(Migrating, ARunThatEndsAfterAnyChangeLeavesAMarkOrAWholeCopyAndCanBeRunAgain) {
  int stops = 0;
  for (bool has_stopped = true; has_stopped; stops += has_stopped ? 1 : 0) {
    target.rows = {CounterRow{0, "left over", 1}};
    target.its_mark = "an earlier run";
    target.after_change = [left = stops]() mutable {
      if (left-- == 0) throw std::runtime_error{"killed"};
    };
    has_stopped = failure() == "the target: killed";
    EXPECT_TRUE(!target.its_mark.empty() || target.rows.size() == source.rows.size());

    target.after_change = [] {};
    EXPECT_EQ(migrate().contents.rows(), source.rows.size());
    EXPECT_EQ(target.rows.size(), source.rows.size());
    EXPECT_EQ(target.its_mark, "");
  }
  EXPECT_EQ(stops, 6);  // The mark, the erasing, three pages, and the mark's end.
}

TEST_F(Migrating, TurnsKeepTheirOrderAndBeginAtOne) {
  migrate();
  EXPECT_EQ(std::get<QueueRow>(target.rows[0]).position, 8);
  EXPECT_EQ(std::get<QueueRow>(target.rows[1]).position, 1);
}

TEST_F(Migrating, ACopyThatDiffersStaysMarked) {
  meanwhile([this] {
    std::swap(std::get<CounterRow>(target.rows[2]).value, std::get<CounterRow>(target.rows[3]).value);
  });
  EXPECT_THAT(failure(), HasSubstr("the copy differs from the source (counters)"));
  meanwhile([this] {
    std::swap(std::get<QueueRow>(target.rows[0]).name, std::get<QueueRow>(target.rows[1]).name);
  });
  EXPECT_THAT(failure(), HasSubstr("the copy differs from the source (the order of the queue)"));
  EXPECT_NE(target.its_mark, "");
}

TEST_F(Migrating, ASourceThatIsUsedMeanwhileFailsTheCopy) {
  meanwhile([this] { source.rows.emplace_back(JobRow{.id = "new"}); });
  EXPECT_THAT(failure(), HasSubstr("the source changed while it was copied (jobs)"));
  meanwhile([this] { source.inbox = 2; });
  EXPECT_THAT(failure(), HasSubstr("submits from SQL that are not jobs yet (2)"));
  source.inbox = 0;
  meanwhile([this] { beat(source, 0s); });
  EXPECT_THAT(failure(), HasSubstr("the source is in use by the replica weir1"));
  EXPECT_NE(target.its_mark, "");
}

TEST_F(Migrating, ARunGivesWayToANewerOne) {
  meanwhile([this] { target.its_mark = "a newer run"; });
  EXPECT_THAT(failure(), HasSubstr("has taken over the target"));
  EXPECT_EQ(target.its_mark, "a newer run");
  EXPECT_LT(target.rows.size(), source.rows.size());
}

TEST_F(Migrating, AKilledReplicaCountsUntilItsLeaseEnds) {
  beat(target, 11s);
  EXPECT_THAT(failure(), HasSubstr("counts for 4s more"));
  beat(target, 15s);
  EXPECT_TRUE(migrate().copied);
}

}  // namespace
}  // namespace weir::migrate
