#include <fmt/format.h>

#include "fleet.hpp"

namespace weir::simulated {
namespace {

using Operating = FleetTest;

std::vector<Json> listed_jobs(const Api& weir, std::string_view query) {
  return weir.get(fmt::format("/v1/jobs?limit=1000&{}", query))["jobs"].items();
}

TEST(BulkRetry, CountsAndRetriesEachJobOnceWheneverTheStoreFails) {
  constexpr std::size_t jobs = 4;
  for (Duration step{}; step < 12ms; step += 500us) {
    SCOPED_TRACE(step.count());
    Fleet fleet;
    const Api weir = fleet.start("a");
    fleet.start("b");
    weir.declare();
    for (std::size_t number = 0; number < jobs; ++number)
      weir.report(weir.begin(std::to_string(number)), line("job.failed", R"({"message":"no"})"));
    const std::string id = weir.post("/v1/operations", R"({"action":"retry","filter":{}})")["id"].text();
    const auto has_begun = [&] {
      return fleet.database.snapshot().documents.contains("essential.operation_progress." + id);
    };
    while (!has_begun()) fleet.wait(500us);
    fleet.wait(step);
    fleet.database.set_reachable(false);
    fleet.wait(50ms);
    fleet.database.set_reachable(true);
    fleet.wait(15s);

    const Reply operation = weir.get("/v1/operations/" + id);
    EXPECT_EQ(operation["status"], "completed");
    EXPECT_EQ(operation["done"], std::to_string(jobs));
    EXPECT_EQ(listed_jobs(weir, "status=pending").size(), jobs);
    EXPECT_THAT(fleet.database.snapshot().documents["essential.unfinished_operations"], IsEmpty());
  }
}

TEST_F(Operating, ASearchFindsAJobThatWakesBetweenTwoOfItsScans) {
  const Api searcher = start_remote("a"), weir = start("b");
  weir.declare();
  tampering.before_call = [](const StoreCall& call) { return call.name == "scan" ? 10ms : 0ms; };
  for (const std::string query : {"", "ended=false", "type=demo", "ended=false&user=ann"}) {
    for (Duration moment = 5ms; moment < 50ms; moment += 10ms) {
      const Attempt attempt = weir.begin();
      weir.report(attempt, line("job.input_required", R"({"key":"q","park":true})"));
      Outcome<Reply> listing;
      begin(listing.capture(searcher.begin_call({.target = "/v1/jobs?" + query})));
      wait(moment);
      ASSERT_EQ(weir.post("/v1/jobs/" + attempt.id + "/input", R"({"key":"q"})")["status"], "pending");
      finish();
      EXPECT_THAT(listing.take().raw, HasSubstr(attempt.id)) << query << " at " << to_ms(moment);
      weir.post("/v1/jobs/" + attempt.id + "/cancel");
    }
  }
}

TEST_F(Operating, AStartThatItsRepeatOvertakesDoesNotBeginTheOperationAgain) {
  const Api slow = start_remote("a"), weir = start("b");
  weir.declare();
  weir.submit();
  tampering.before_call = [](const StoreCall& call) {
    return call.collection == "essential.operations" ? 5s : 0s;
  };
  const net::ClientRequest request{
      "POST", "/v1/operations", {{"Idempotency-Key", "k"}}, R"({"action":"cancel","filter":{}})"};
  Outcome<Reply> first;
  begin(first.capture(slow.begin_call(request)));
  wait(100ms);
  tampering.before_call = nullptr;
  const std::string path = "/v1/operations/" + weir.call(request)["id"].text();
  wait(3s);
  const Reply ended = weir.get(path);
  EXPECT_EQ(ended["status"], "completed");
  finish();
  EXPECT_EQ(first.take().raw, ended.raw);
  EXPECT_EQ(weir.get(path).raw, ended.raw);
}

TEST_F(Operating, ProgressThatAStragglerLeavesDoesNotBeginAnEndedOperationAgain) {
  const Api weir = start_with();
  weir.submit();
  const std::string id = weir.post("/v1/operations", R"({"action":"cancel","filter":{}})")["id"].text();
  const std::string progress = "essential.operation_progress." + id;
  while (database.snapshot().documents[progress].empty()) wait(100us);
  const memory::Tables at_first = database.snapshot();
  wait(1s);
  const Reply ended = weir.get("/v1/operations/" + id);
  EXPECT_EQ(ended["done"], "1");

  memory::Tables tables = database.snapshot();
  for (const std::string& collection : Texts{progress, "essential.unfinished_operations"})
    tables.documents[collection] = at_first.documents.at(collection);
  database.restore(std::move(tables));
  wait(15s);
  EXPECT_EQ(weir.get("/v1/operations/" + id).raw, ended.raw);
  EXPECT_THAT(database.snapshot().documents[progress], IsEmpty());
}

TEST_F(Operating, ASilentWorkerIsShownAsSuchAndThenForgotten) {
  const Api weir = start_with();
  weir.call({.method = "PUT", .target = "/v1/workers/w", .body = R"({"name":"w","types":["demo"]})"});
  weir.submit();
  const auto listed = [&] { return weir.get("/v1/workers")["workers"].items(); };
  const auto has_no_worker = [&] { return weir.get("/v1/stats/types")["types"].items().at(0)["no_worker"]; };
  wait(14s);
  EXPECT_EQ(listed().at(0)["connected"], "true");
  EXPECT_EQ(has_no_worker(), "false");
  wait(2s);
  EXPECT_EQ(listed().at(0)["connected"], "false");
  EXPECT_EQ(has_no_worker(), "true");
  wait(5min);
  EXPECT_THAT(listed(), IsEmpty());
}

TEST_F(Operating, AGaugeShowsJobsThatOnlyWorkersOfAnotherVersionAskFor) {
  const Api weir = start_with();
  weir.submit();
  const auto gauge_after = [&](const net::ClientRequest& repeated) {
    for (int count = 0; count < 12; ++count) {
      EXPECT_EQ(weir.call(repeated).status / 100, 2);
      wait(3s);
    }
    return weir.metric(R"(weir_type_lacks_worker{type="demo"})");
  };
  EXPECT_EQ(
      gauge_after({"POST", "/v1/claims", {}, R"({"types":["demo"],"versions":{"demo":[2]},"wait_ms":0})"}),
      "1");
  EXPECT_EQ(gauge_after({"PUT", "/v1/workers/w", {}, R"({"name":"w","types":["demo"],"slots":1})"}), "0");
}

TEST_F(Operating, ATypesRecentActivityReachesAQuarterOfAnHourBack) {
  const Api weir = start_with();
  weir.report(weir.begin(), line("job.completed"));
  const auto completed = [&] {
    return weir.get("/v1/stats/types")["types"].items().at(0)["recent"]["completed"];
  };
  wait(14min);
  EXPECT_EQ(completed(), "1");
  wait(3min);
  EXPECT_EQ(completed(), "0");
}

TEST_F(Operating, APausedScheduleOwesNoTicks) {
  const Api weir = start_with();
  start("b");
  weir.call({.method = "PUT",
             .target = "/v1/schedules/s",
             .body = R"({"cron":"* * * * *","overlap":"allow","job":{"type":"demo","user":"ann"}})"});
  wait(70s);
  EXPECT_EQ(weir.post("/v1/schedules/s/pause")["paused"], "true");
  wait(3min);
  EXPECT_EQ(weir.post("/v1/schedules/s/resume")["paused"], "false");
  wait(10s);
  EXPECT_EQ(listed_jobs(weir, "").size(), 1U);
  wait(1min);
  EXPECT_EQ(listed_jobs(weir, "").size(), 2U);
}

}  // namespace
}  // namespace weir::simulated
