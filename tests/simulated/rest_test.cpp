#include "fleet.hpp"

namespace weir::simulated {
namespace {

using RestRoutes = FleetTest;

TEST_F(RestRoutes, AUserSeesOnlyTheirOwnJobsAndMayNotWork) {
  const Api weir = start_with();
  const std::string id = weir.submit("ann");
  const Api ann = weir.as_user("ann"), bob = weir.as_user("bob");
  EXPECT_EQ(ann.get("/v1/jobs/" + id).status, 200);
  EXPECT_EQ(bob.get("/v1/jobs/" + id).status, 404);
  EXPECT_EQ(bob.post("/v1/jobs/" + id + "/cancel").status, 404);
  EXPECT_THAT(bob.get("/v1/jobs")["jobs"].items(), IsEmpty());
  EXPECT_EQ(ann.post("/v1/claims", R"({"types":["demo"]})").status, 403);
  EXPECT_EQ(Api(simulation, "http://a", "no key").get("/v1/jobs").status, 401);
}

TEST_F(RestRoutes, ASubmitThatIsRepeatedAtAnotherReplicaMakesOneJob) {
  const Api a = start_with(), b = start("b");
  const net::Fields key{{"Idempotency-Key", "once"}};
  const std::string body = R"({"type":"demo","user":"ann","input":1.10})";
  const Reply first = a.post("/v1/jobs", body, key);
  EXPECT_EQ(b.post("/v1/jobs", body, key)["id"], first["id"].text());
  EXPECT_EQ(b.post("/v1/jobs", R"({"type":"demo","user":"ann","input":2})", key).status, 422);
  EXPECT_EQ(b.job(first["id"].text())["input"], "1.10");
}

TEST_F(RestRoutes, BadInputIsRefusedWithItsCauseAndStoresNothing) {
  const Api weir = start_with(R"({"input_schema":{"required":["size"]}})", {"limits.input_bytes=1KiB"});
  const auto submit = [&](std::string_view input) {
    return weir.post(
        "/v1/jobs",
        json::Writer{}.add("type", "demo").add("user", "ann").add("input", json::Raw{input}).finish());
  };
  EXPECT_EQ(submit("{,")["code"], "invalid_json");
  EXPECT_THAT(submit("{}")["detail"].text(), HasSubstr("size"));
  EXPECT_EQ(submit(json::quote(std::string(2000, 'x')))["limit"], "limits.input_bytes");
  EXPECT_THAT(weir.get("/v1/jobs")["jobs"].items(), IsEmpty());
}

TEST_F(RestRoutes, ACallerPastTheirRateIsLetInAfterTheWaitThatItWasTold) {
  const Api weir = start_with(R"({"public":true})", {"limits.requests_per_user=1/s"});
  const Api ann = weir.as_user("ann");
  Reply reply;
  for (int tries = 0; tries < 50 && reply.status != 429; ++tries)
    reply = ann.post("/v1/jobs", R"({"type":"demo"})");
  ASSERT_EQ(reply["limit"], "limits.requests_per_user");
  wait(std::stoi(std::string{net::find_header(reply.headers, "Retry-After").value()}) * 1s);
  EXPECT_EQ(ann.post("/v1/jobs", R"({"type":"demo"})").status, 201);
}

TEST_F(RestRoutes, ARequestThatIsOvertakenOnItsWayToTheStoreKeepsItsPlaceInTheBurst) {
  const Api ann = start_remote("a", {"limits.requests_per_user=1/s"}).as_user("ann");
  Duration delay = 50ms;
  tampering.before_call = [&](const StoreCall& call) {
    return call.name == "adjust" ? std::exchange(delay, 0s) : 0s;
  };
  Outcome<Reply> overtaken;
  begin(overtaken.capture(ann.begin_call({.target = "/v1/jobs"})));
  wait(10ms);
  EXPECT_EQ(ann.get("/v1/jobs").status, 200);
  finish();
  EXPECT_EQ(overtaken.take().status, 200);
  EXPECT_EQ(ann.get("/v1/jobs").status, 429);
  tampering.before_call = nullptr;
}

TEST_F(RestRoutes, ALongPollReturnsAtTheNextEventOrEmptyAtItsEnd) {
  const Api weir = start_with();
  const Attempt attempt = weir.begin();
  const std::string poll =
      "/v1/jobs/" + attempt.id + "/events?wait_ms=5000&after=" + weir.job(attempt.id)["head"].text();
  const Instant asked = steady_now();
  EXPECT_THAT(weir.get(poll)["events"].items(), IsEmpty());
  EXPECT_EQ((steady_now() - asked) / 100ms, 50);

  Outcome<Reply> held;
  begin(held.capture(weir.begin_call({.target = poll})));
  wait(1s);
  weir.report(attempt, line("job.log", R"("news")"));
  const Instant reported = steady_now();
  finish();
  EXPECT_LT(steady_now() - reported, 10ms);
  EXPECT_THAT(data_of(held.take()["events"].items(), "job.log"), ElementsAre("news"));
}

TEST_F(RestRoutes, EachReplicaHasMetricsOfItsOwn) {
  const Api a = start_with(), b = start("b");
  for (const Api* replica : {&a, &a, &b}) replica->submit();
  EXPECT_EQ(a.metric(R"(weir_jobs_submitted_total{type="demo"})"), "2");
  EXPECT_EQ(b.metric(R"(weir_jobs_submitted_total{type="demo"})"), "1");
}

}  // namespace
}  // namespace weir::simulated
