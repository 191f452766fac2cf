#include "fleet.hpp"

namespace weir::simulated {
namespace {

// A job that is submitted while a claim waits on the same replica.
class WaitingClaims : public FleetTest {
 protected:
  WaitingClaims() {
    a.declare();
    tampering.before_call = [&](const StoreCall& call) {
      commits += call.commit != nullptr ? 1 : 0;
      return 0s;
    };
  }

  void begin_claim(std::string_view fields = "") {
    const std::string body = fmt::format(R"({{"types":["demo"],"wait_ms":500,"worker":"w"{}}})", fields);
    begin(claim.capture(a.begin_call({.method = "POST", .target = "/v1/claims", .body = body})));
    wait(10ms);
  }

  Texts claimed_ids() {
    finish();
    Texts ids;
    for (const Json& each : claim.take()["claims"].items()) ids.push_back(each["job"]["id"].text());
    return ids;
  }

  const Api a = start_remote("a", {"limits.running_jobs_per_user=2"});
  Outcome<Reply> claim;
  int commits = 0;
};

TEST_F(WaitingClaims, AJobThatIsMovedWhileItIsBeingLoadedIsLeftForItsNewVersion) {
  const std::string id = a.submit();
  tampering.before_call = [delay = 200ms](const StoreCall& call) mutable {
    return call.name == "load" ? std::exchange(delay, 0ms) : 0ms;
  };
  begin_claim();
  EXPECT_EQ(a.post("/v1/types/demo/move", R"({"from":1,"to":2})")["moved"], "1");
  EXPECT_THAT(claimed_ids(), IsEmpty());
  EXPECT_EQ(a.job(id)["status"], "pending");
}

TEST_F(WaitingClaims, TheJobStartsInTheCommitThatStoresItAndLooksLikeAnyOther) {
  begin_claim();
  const net::Fields key{{"Idempotency-Key", "k"}};
  const Reply submitted = a.post("/v1/jobs", R"({"type":"demo","user":"ann"})", key);
  EXPECT_THAT(claimed_ids(), ElementsAre(submitted["id"].text()));
  EXPECT_EQ(commits, 1);

  EXPECT_EQ(submitted["status"], "pending");
  EXPECT_THAT(submitted.raw, Not(HasSubstr("lease\"")));
  EXPECT_EQ(a.post("/v1/jobs", R"({"type":"demo","user":"ann"})", key).raw, submitted.raw);
  EXPECT_THAT(types_of(a.events(submitted["id"].text())), ElementsAre("job.queued", "job.started"));
  EXPECT_EQ(a.job(submitted["id"].text())["worker"], "w");
  EXPECT_EQ(a.metric(R"(weir_jobs_submitted_total{type="demo"})"), "1");
  EXPECT_EQ(a.metric(R"(weir_job_wait_seconds_count{type="demo"})"), "1");
}

TEST_F(WaitingClaims, AClaimGetsNoMoreJobsThanItAskedFor) {
  begin_claim(R"(,"max":2)");
  a.post("/v1/bulk/jobs", R"({"backlog":false,"jobs":[{"type":"demo","user":"ann"},
      {"type":"demo","user":"bob"},{"type":"demo","user":"cyd"}]})");
  EXPECT_EQ(claimed_ids().size(), 2);
  EXPECT_EQ(a.get("/v1/jobs?status=pending")["jobs"].items().size(), 1);
}

TEST_F(WaitingClaims, ABacklogIsHandedOutByPriority) {
  begin_claim();
  const Reply reply = a.post("/v1/bulk/jobs", R"({"jobs":[{"type":"demo","user":"ann"},
      {"type":"demo","user":"ann","priority":"high"}]})");
  EXPECT_THAT(claimed_ids(), ElementsAre(reply["results"].items().at(1)["body"]["id"].text()));
}

TEST_F(WaitingClaims, AUserWhoseJobIsRefusedTheShortWayDoesNotCloseItToOthers) {
  std::ignore = a.begin();
  std::ignore = a.begin();
  begin_claim();
  a.submit();
  wait(10ms);
  commits = 0;
  const std::string id = a.submit("bob");
  EXPECT_THAT(claimed_ids(), ElementsAre(id));
  EXPECT_EQ(commits, 1);
}

TEST_F(WaitingClaims, TheJobDoesNotGetAheadOfOneThatTheReplicaHasNotHeardOf) {
  const Api b = start_remote("b");
  begin_claim();
  tampering.loses_news_of_work = true;
  const std::string first = b.submit();
  a.submit();
  EXPECT_THAT(claimed_ids(), ElementsAre(first));
}

TEST_F(WaitingClaims, AUserAtTheirRunningLimitHasTheJobQueued) {
  std::ignore = a.begin();
  std::ignore = a.begin();
  begin_claim();
  const std::string id = a.submit();
  EXPECT_THAT(claimed_ids(), IsEmpty());
  EXPECT_EQ(a.job(id)["status"], "pending");
}

TEST_F(WaitingClaims, APausedTypeHasTheJobQueued) {
  begin_claim();
  a.post("/v1/types/demo/pause");
  wait(10ms);
  const std::string id = a.submit();
  EXPECT_THAT(claimed_ids(), IsEmpty());
  EXPECT_EQ(a.job(id)["status"], "pending");
}

TEST_F(WaitingClaims, AClaimForAnotherVersionIsPassedOver) {
  begin_claim(R"(,"versions":{"demo":[2]})");
  a.submit();
  EXPECT_THAT(claimed_ids(), IsEmpty());
}

TEST_F(WaitingClaims, AClaimOutlastsItsTimeForAJobThatIsBeingStoredForIt) {
  begin_claim();
  tampering.before_call = [](const StoreCall& call) { return call.commit != nullptr ? 1s : 0s; };
  const std::string id = a.submit();
  EXPECT_THAT(claimed_ids(), ElementsAre(id));
}

TEST_F(WaitingClaims, AClaimGoesOnWaitingAfterASubmitThatTheStoreRefused) {
  begin_claim();
  tampering.before_call = [](const StoreCall& call) {
    if (call.commit != nullptr) throw store_problem("store_busy", "too many writes are waiting");
    return 0s;
  };
  EXPECT_EQ(a.post("/v1/jobs", R"({"type":"demo","user":"ann"})").status, 503);
  tampering.before_call = nullptr;
  const std::string id = a.submit();
  EXPECT_THAT(claimed_ids(), ElementsAre(id));
}

}  // namespace
}  // namespace weir::simulated
