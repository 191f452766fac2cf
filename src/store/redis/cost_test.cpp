#include <gmock/gmock.h>

#include "store/redis/testing/deployments.hpp"
#include "store/redis/testing/replica.hpp"

// What the engine asks of Redis, counted in commands and keys.
namespace weir::redis::testing {
namespace {

std::size_t calls_of(const Server& server, const std::string& command) {
  const std::string stats = server.info("cmdstat_" + command);
  return stats.empty() ? 0 : std::stoul(stats.substr(stats.find('=') + 1));
}

TEST(RedisCost, ABacklogAtItsLimitDoesNotLengthenAnothersClaim) {
  const Standalone redis;
  Replica replica{redis.options()};
  const User tenants_user{"busy", "0"};
  User alone{.name = "a"}, other{.name = "b"};
  for (User* user : {&alone, &other}) {
    while (partition_of(*user) != partition_of(tenants_user)) user->name += 'x';
  }
  replica.create(tenants_user);
  replica.create(alone);
  for (int count = 0; count < 300; ++count) {
    replica.create({"busy", std::to_string(count)}, Status::pending);
    replica.create(alone, Status::pending);
  }
  const Job wanted = replica.create(other, Status::pending);

  redis.server.ask("CONFIG", "RESETSTAT");
  const auto jobs = Replica::run(ready_jobs(*replica, {.types = {"work"}, .running = {1, 1}}));
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_EQ(jobs[0].id, wanted.id);
  EXPECT_LE(calls_of(redis.server, "hget"), 4U);
  EXPECT_LE(calls_of(redis.server, "zrange"), 3 * partition_count + 1);
}

TEST(RedisCost, IdleClaimsDoNotVisitEveryPartition) {
  const Standalone redis;
  Replica replica{redis.options()};
  constexpr std::size_t claims = 200;
  for (std::size_t count = 0; count < claims; ++count) {
    ASSERT_TRUE(Replica::run(ready_jobs(*replica, {.types = {"work"}})).empty());
  }
  EXPECT_LE(calls_of(redis.server, "exists"), claims);
  EXPECT_LT(calls_of(redis.server, "evalsha"), claims * partition_count / 4);
}

TEST(RedisCost, CommitsThatComeTogetherShareAScriptAndOneLookAtTheHistory) {
  const Standalone redis;
  Replica replica{redis.options()};
  redis.server.ask("CONFIG", "RESETSTAT");

  std::vector<Task<Committed>> commits;
  while (commits.size() < 100)
    commits.push_back(replica.send(replica.creation({"", std::to_string(commits.size())}, Status::pending)));
  replica.run_in_one_turn(all(std::move(commits)));
  EXPECT_LE(calls_of(redis.server, "evalsha"), 3U);
  EXPECT_LT(calls_of(redis.server, "info"), 20U);
}

TEST(RedisCost, RatesThatAreChargedTogetherShareAScriptAndEachIsJudgedInTurn) {
  const Standalone redis;
  Replica replica{redis.options()};
  redis.server.ask("CONFIG", "RESETSTAT");

  const Time now = replica->now();
  std::vector<Task<Verdict>> charges;
  while (charges.size() < 300)
    charges.push_back(
        replica->charge_rate(std::to_string(charges.size() % 100), {.cost = 1min, .burst = 1min}, now));
  const auto verdicts = replica.run_in_one_turn(all(std::move(charges)));
  for (std::size_t index = 0; index < verdicts.size(); ++index)
    EXPECT_EQ(verdicts[index].admitted, index < 200) << index;
  EXPECT_LE(calls_of(redis.server, "evalsha"), 5U);
}

Task<std::size_t> place_among(Task<Committed> commit, std::size_t& finished) {
  co_await commit;
  co_return ++finished;
}

TEST(RedisCost, AFloodOfCommitsDoesNotHoldUpAnotherPartition) {
  const Standalone redis;
  Replica replica{redis.options()};
  const User loud{.name = "loud"};
  User quiet{.name = "quiet"};
  while (partition_of(quiet) == partition_of(loud)) quiet.name += 'x';
  std::vector<Task<std::size_t>> commits;
  std::size_t finished = 0;
  while (commits.size() <= 1000) {
    const User& user = commits.size() < 1000 ? loud : quiet;
    commits.push_back(place_among(replica.send(replica.creation(user, Status::pending)), finished));
  }
  EXPECT_LE(replica.run_in_one_turn(all(std::move(commits))).back(), 128U);
}

TEST(RedisCost, AnErasedJobLeavesOnlyItsUsersRecord) {
  const Standalone redis;
  Replica replica{redis.options()};
  const Job job = replica.create({"acme", "ann"});
  Replica::run(replica->put_chunk(job.id, {1, 5}, 0, "chunk", false, replica->now()));
  Replica::run(
      replica->commit({partition_of(job.user), {{.user = job.user, .id = job.id, .blobs = {{1, 5}}}}}));
  for (int count = 0; count < 100; ++count) {
    Append append = replica.report(job, "line");
    append.progress = "half";
    Replica::run(append_report(*replica, append));
  }
  replica.erase(job.id);

  std::vector<std::string> keys;
  for (const Reply& key : redis.server.ask("KEYS", "*").items) {
    if (!key.text.ends_with(":format")) keys.push_back(key.text);
  }
  EXPECT_THAT(keys, ::testing::ElementsAre(::testing::HasSubstr(":user:acme")));
}

}  // namespace
}  // namespace weir::redis::testing
