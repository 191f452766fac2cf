#include "fleet.hpp"
#include "platform/net/http_server.hpp"

namespace weir::simulated {
namespace {

// The store goes back to an earlier state while a replica is in the middle of something.
class LostWrites : public FleetTest {
 protected:
  LostWrites() { weir.declare(); }

  Reply erase(const std::string& id) { return weir.call({.method = "DELETE", .target = "/v1/jobs/" + id}); }
  static const JobWrite* first_write(const StoreCall& call) {
    return call.commit == nullptr || call.commit->jobs.empty() ? nullptr : &call.commit->jobs.front();
  }
  // Once.
  void go_back() {
    if (!std::exchange(has_gone_back, true)) database.restore(backup);
  }

  const Api weir = start_remote();
  memory::Tables backup;
  bool has_gone_back = false;
};

TEST_F(LostWrites, AnErasureWhoseCancelIsLostCancelsAgain) {
  const Attempt attempt = weir.begin();
  backup = database.snapshot();
  tampering.before_call = [&](const StoreCall& call) {
    const JobWrite* write = first_write(call);
    if (write != nullptr && write->state && write->state->stage == Stage::erasing) go_back();
    return 0s;
  };
  EXPECT_EQ(erase(attempt.id).status, 204);
  EXPECT_TRUE(has_gone_back);
  EXPECT_THAT(database.snapshot().jobs, IsEmpty());
}

TEST_F(LostWrites, AJobWhoseEndIsLostDuringItsRetryIsNotRetried) {
  const Attempt attempt = weir.begin();
  backup = database.snapshot();
  weir.report(attempt, line("job.completed"));
  tampering.before_call = [&](const StoreCall& call) {
    if (first_write(call) != nullptr) go_back();
    return 0s;
  };
  EXPECT_EQ(weir.call({.method = "POST", .target = "/v1/jobs/" + attempt.id + "/retry"}).status, 409);
  EXPECT_EQ(database.snapshot().jobs.size(), 1);
}

TEST_F(LostWrites, AnOperationWhoseMarkIsLostIsRunAllTheSame) {
  const std::string job = weir.submit();
  backup = database.snapshot();
  tampering.before_call = [&](const StoreCall& call) {
    if (call.collection == "essential.operations") go_back();
    return 0s;
  };
  const std::string id = weir.post("/v1/operations", R"({"action":"cancel","filter":{}})")["id"].text();
  ASSERT_TRUE(has_gone_back);
  wait(70s);
  EXPECT_EQ(weir.get("/v1/operations/" + id)["status"], "completed");
  EXPECT_EQ(weir.job(job)["status"], "canceled");
}

TEST_F(LostWrites, ADueMarkThatALatePurgeLeavesBehindIsRemoved) {
  const Attempt attempt = weir.begin();
  weir.report(attempt, line("job.completed"));
  backup = database.snapshot();
  // The purge of the lost erasure takes the job of the second, which is due at another time.
  tampering.before_call = [&](const StoreCall& call) {
    if (call.name != "purge") return 0s;
    if (has_gone_back) throw store_problem("store_unavailable", "the store cannot be reached");
    go_back();
    return 1s;
  };
  Outcome<Reply> first;
  begin(first.capture(weir.begin_call({.method = "DELETE", .target = "/v1/jobs/" + attempt.id})));
  wait(100ms);
  erase(attempt.id);
  finish();
  ASSERT_THAT(database.snapshot().jobs, IsEmpty());
  ASSERT_TRUE(database.snapshot().indexes.contains("due"));
  wait(70s);
  EXPECT_FALSE(database.snapshot().indexes.contains("due"));
}

TEST_F(LostWrites, ATickWhoseOpeningIsLostMakesOneJob) {
  weir.call({.method = "PUT",
             .target = "/v1/schedules/s",
             .body = R"({"cron":"5 * * * * *","overlap":"allow","job":{"type":"demo","user":"ann"}})"});
  wait(2s);
  backup = database.snapshot();
  tampering.before_call = [&](const StoreCall& call) {
    if (first_write(call) != nullptr) go_back();
    return 0s;
  };
  wait(20s);
  EXPECT_TRUE(has_gone_back);
  EXPECT_EQ(weir.get("/v1/jobs")["jobs"].items().size(), 1);
}

TEST_F(LostWrites, AReaderGetsTheProgressThatTakesALostValuesPlace) {
  const Attempt attempt = weir.begin();
  backup = database.snapshot();
  Stream reader = weir.watch(attempt.id);
  weir.report(attempt, line("job.progress", R"({"stage":"lost"})"));
  EXPECT_THAT(data_of(reader.read(2s), "job.progress"), ElementsAre(HasSubstr("lost")));
  tampering.held_hints.emplace();
  go_back();
  weir.report(attempt, line("job.log", "1") + line("job.progress", R"({"stage":"kept"})"));
  const auto hints = std::exchange(tampering.held_hints, std::nullopt).value();
  for (const auto& deliver : hints) deliver();
  EXPECT_THAT(data_of(reader.read(2s), "job.progress"), ElementsAre(HasSubstr("kept")));
}

TEST_F(LostWrites, AReaderThatCameAfterTheLossIsGivenNoLostEventFromALateHint) {
  const Attempt attempt = weir.begin();
  const Stream earlier = weir.watch(attempt.id);  // So that the replica is sent hints.
  backup = database.snapshot();
  tampering.held_hints.emplace();
  weir.report(attempt, line("job.log", R"("lost")") + line("job.log", R"("lost too")"));
  go_back();
  weir.report(attempt, line("job.log", R"("kept")"));
  Stream reader = weir.watch(attempt.id);
  EXPECT_THAT(data_of(reader.read(), "job.log"), ElementsAre("kept"));

  const auto hints = std::exchange(tampering.held_hints, std::nullopt).value();
  ASSERT_FALSE(hints.empty());
  for (const auto& deliver : hints) {
    deliver();
    EXPECT_THAT(reader.read(), IsEmpty());
  }
  weir.report(attempt, line("job.log", R"("next")"));
  EXPECT_THAT(data_of(reader.read(), "job.log"), ElementsAre("next"));
}

TEST_F(LostWrites, AReaderThatCameAfterTheLossIsGivenNoLostProgressFromALateHint) {
  const Attempt attempt = weir.begin();
  const Stream earlier = weir.watch(attempt.id);
  backup = database.snapshot();
  tampering.held_hints.emplace();
  weir.report(attempt, line("job.log", "1") + line("job.progress", R"({"stage":"lost"})"));
  go_back();
  weir.report(attempt, line("job.log", R"("kept")"));
  Stream reader = weir.watch(attempt.id);
  EXPECT_THAT(data_of(reader.read(2s), "job.log"), ElementsAre("kept"));

  const auto hints = std::exchange(tampering.held_hints, std::nullopt).value();
  ASSERT_FALSE(hints.empty());
  hints.front()();
  EXPECT_THAT(data_of(reader.read(2s), "job.progress"), IsEmpty());
}

// It takes two seconds over the first webhook, and refuses any other meanwhile.
struct SlowReceiver {
  Task<> receive(net::Exchange& exchange) {
    const Json body{std::string{co_await exchange.body(SIZE_MAX, "")}};
    if (is_busy) co_return exchange.respond({.status = 503});
    is_busy = taken.empty();
    if (is_busy) co_await sleep_for(2s);
    is_busy = false;
    taken.push_back(body["type"].text());
    exchange.respond({.status = 204});
  }

  Texts taken;
  bool is_busy = false;
};

using LostEnd = FleetTest;

TEST_F(LostEnd, ItsWebhookDoesNotCountForTheEndThatReplacesIt) {
  SlowReceiver receiver;
  const auto server = net::HttpServer::listen({.listen = "hooks:80"}, std::array{&Loop::current()},
                                              std::bind_front(&SlowReceiver::receive, &receiver));
  server->start();
  webhooks.push_back({.url = "http://hooks/", .secret = "whsec_c2ltdWxhdGVk"});
  const Api weir = start_with();
  const Attempt attempt = weir.begin();
  const memory::Tables backup = database.snapshot();
  weir.report(attempt, line("job.completed"));
  while (!receiver.is_busy) wait(10ms);

  database.restore(backup);
  weir.report(attempt, line("job.failed", R"({"message":"no"})"));
  wait(60s);
  EXPECT_THAT(receiver.taken, ElementsAre("job.completed", "job.failed"));
  EXPECT_EQ(weir.job(attempt.id)["status"], "failed");
}

}  // namespace
}  // namespace weir::simulated
