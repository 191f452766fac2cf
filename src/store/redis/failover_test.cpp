#include <atomic>
#include <thread>

#include <gmock/gmock.h>

#include "store/redis/keys.hpp"
#include "store/redis/testing/deployments.hpp"
#include "store/redis/testing/replica.hpp"

// The data moving from one server to another.
namespace weir::redis::testing {
namespace {

const User mover{.name = "ann"};
const std::size_t movers_slot = KeySpace{"weir", 0}.of(mover).slot();

void await_replication(const Server& master, const Server& replica) {
  const auto written = std::stoull(master.info("master_repl_offset"));
  eventually("the replica has caught up",
             [&] { return std::stoull(replica.info("slave_repl_offset")) >= written; });
}

TEST(RedisFailover, ATailLostToALaggingReplicaIsAnnouncedAndItsIdsAreNotReused) {
  const Server master, standby;
  standby.follow(master);
  RedisOptions options = options_for(master.url());
  options.wait_replicas = 0;
  Replica replica{options};
  Replica::run(replica->watch(mover));
  const Job job = replica.create(mover);
  replica.append(job, "kept");
  const Cursor kept = Replica::run(load_job(*replica, job.id))->extent.head;
  await_replication(master, standby);

  standby.ask("REPLICAOF", "NO", "ONE");
  replica.append(job, "lost");
  const Cursor lost = Replica::run(load_job(*replica, job.id))->extent.head;
  master.follow(standby);
  EXPECT_EQ(problem_of(replica->check()), "store_unavailable");
  master.ask("REPLICAOF", "NO", "ONE");

  eventually("the listener is told", [&] { return replica.times_missed() > 0; });
  eventually("writes resume", [&] { return replica.append(job, "new") == ReportResult::stored; });
  const Page page = Replica::run(replica->read({mover, job.id, kept.seq, 1000}));
  ASSERT_EQ(page.entries.size(), 1U);
  EXPECT_EQ(page.entries[0].lines, "new");
  EXPECT_EQ(page.entries[0].first.seq, lost.seq);
  EXPECT_NE(page.entries[0].first, lost);
  EXPECT_TRUE(locate(lost, page.log).lost);
  EXPECT_FALSE(locate(kept, page.log).lost);
}

TEST(RedisFailover, TheStoreFollowsSentinelWhenTheMasterDies) {
  Guarded redis{2s};
  Replica replica{redis.options()};
  Replica::run(replica->watch(mover));
  const Job job = replica.create(mover);
  await_replication(redis.master, redis.replica);

  redis.master.kill();
  eventually("the listener is told", [&] { return replica.times_missed() > 0; });
  replica.await_delivery(job);
}

TEST(RedisFailover, TheStoreLeavesADeposedMasterThatStillTakesWrites) {
  const Guarded redis;
  Replica replica{redis.options()};
  Replica::run(replica->watch(mover));
  const Job job = replica.create(mover);
  await_replication(redis.master, redis.replica);

  // So that, as behind a network fault, the old master never learns of its successor.
  redis.master.ask("ACL", "SETUSER", "default", "-slaveof", "-replicaof", "-failover");
  redis.sentinel->ask("SENTINEL", "FAILOVER", "jobs");
  eventually("the listener is told", [&] { return replica.times_missed() > 0; });
  replica.await_delivery(job);
  const Job later = replica.create(mover);
  const std::string key = KeySpace{"weir", 0}.of(mover).job(later.id);
  EXPECT_EQ(redis.master.info("role"), "master");
  EXPECT_EQ(redis.master.ask("EXISTS", key).number(), 0);
  EXPECT_EQ(redis.replica.ask("EXISTS", key).number(), 1);
}

TEST(RedisFailover, WithWaitAWriteIsAcknowledgedOnlyOnceAReplicaHasIt) {
  const Server master, standby;
  standby.follow(master);
  RedisOptions options = options_for(master.url());
  options.wait_replicas = 1;
  options.wait_timeout = 30s;
  Replica patient{options};
  const Job job = patient.create(mover);
  EXPECT_EQ(standby.ask("EXISTS", KeySpace{"weir", 0}.of(mover).job(job.id)).number(), 1);

  standby.signal(SIGSTOP);
  options.wait_timeout = 100ms;
  Replica hasty{options};
  EXPECT_EQ(problem_of(append_report(*hasty, hasty.report(job, "refused"))), "store_unavailable");

  std::jthread writer{
      [&] { EXPECT_EQ(problem_of(append_report(*patient, patient.report(job, "confirmed"))), ""); }};
  eventually("reads pass the waiting write",
             [&] { return patient.reported(job) == std::vector<std::string>{"confirmed"}; });
  standby.signal(SIGCONT);
}

TEST(RedisCluster, AKeyThatHasMovedIsFollowedAndAHalfMovedPartitionIsRefused) {
  Cluster cluster;
  RedisOptions options = cluster.options();
  options.timeout = 2s;
  Replica replica{options};
  const Job job = replica.create(mover);
  const Server &from = cluster.first_owner_of(movers_slot),
               &to = cluster.first_owner_of((movers_slot + slot_count / 2) % slot_count);

  Cluster::begin_move(movers_slot, from, to);
  while (Cluster::move_some_keys(movers_slot, from, to)) {
  }
  EXPECT_TRUE(Replica::run(load_job(*replica, job.id)));
  EXPECT_EQ(problem_of(append_report(*replica, replica.report(job, "refused"))), "store_unavailable");
  cluster.end_move(movers_slot, from, to);
  replica.append(job, "stored");
  EXPECT_THAT(replica.reported(job), ::testing::ElementsAre("stored"));
}

TEST(RedisCluster, ReshardingUnderLoadFailsLosesAndRepeatsNothing) {
  Cluster cluster;
  // So that writes wait for a replica on one side of the move, and must not on the other.
  cluster.add_replica_of(cluster.first_owner_of(movers_slot));
  Replica replica{cluster.options()};
  Replica::run(replica->watch(mover));
  const Job job = replica.create(mover);

  std::vector<std::string> sent;
  std::atomic<std::size_t> rounds = 0;
  std::jthread load{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds) {
      EXPECT_NO_THROW({
        replica.append(job, sent.emplace_back(std::to_string(sent.size())));
        const Job passing = replica.create(mover, Status::pending);
        EXPECT_EQ(Replica::run(ready_jobs(*replica, {.types = {"work"}})).size(), 1U);
        replica.erase(passing.id);
      });
      std::this_thread::sleep_for(2ms);
    }
  }};

  const Server *from = &cluster.first_owner_of(movers_slot),
               *to = &cluster.first_owner_of((movers_slot + slot_count / 2) % slot_count);
  for (int move = 0; move < 4; ++move) {
    const std::size_t missed = replica.times_missed(), done = rounds;
    Cluster::begin_move(movers_slot, *from, *to);
    while (Cluster::move_some_keys(movers_slot, *from, *to)) std::this_thread::sleep_for(10ms);
    cluster.end_move(movers_slot, *from, *to);
    eventually("work goes on", [&] { return replica.times_missed() > missed && rounds > done + 5; });
    std::swap(from, to);
  }
  load = {};
  EXPECT_EQ(replica.reported(job), sent);
  // A slot that comes back to a master must not take up the epoch that it had there before.
  const Page page = Replica::run(replica->read({.user = mover, .after = 0, .max_bytes = 1 << 20}));
  EXPECT_EQ(page.log.epochs.size(), 5U);
  for (const Entry& entry : page.entries) EXPECT_FALSE(locate(entry.last(), page.log).lost);
  replica.await_delivery(job);
}

TEST(RedisCluster, AMastersReplicaTakesOverItsPartitions) {
  Cluster cluster{2s};
  Server& master = cluster.first_owner_of(movers_slot);
  const Server& standby = cluster.add_replica_of(master);
  RedisOptions options = cluster.options();
  options.url = "redis+cluster://" + master.address().text();
  Replica replica{options};
  Replica::run(replica->watch(mover));
  const Job job = replica.create(mover);
  await_replication(master, standby);

  master.kill();
  EXPECT_EQ(problem_of(replica->check()), "store_unavailable");
  eventually("every master passes the check", [&] { return problem_of(replica->check()).empty(); });
  replica.await_delivery(job);
  eventually("the listener is told", [&] { return replica.times_missed() > 0; });
}

}  // namespace
}  // namespace weir::redis::testing
