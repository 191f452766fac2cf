#include <fmt/format.h>

#include "fleet.hpp"

namespace weir::simulated {
namespace {

std::string checkpoint_line(std::string_view key, std::string_view value = "1") {
  return line("job.checkpoint", fmt::format(R"({{"key":"{}","value":{}}})", key, value));
}

std::string awaiting_line(int children) {
  Texts list;
  while (std::ssize(list) < children)
    list.push_back(fmt::format(R"({{"key":"{}","type":"demo"}})", list.size()));
  return line("job.awaiting", fmt::format(R"({{"children":{}}})", json::array(list)));
}

class LongWork : public FleetTest {
 protected:
  static std::vector<Json> claims(const Api& weir, int wait_ms = 0) {
    const auto body = fmt::format(R"({{"types":["demo"],"max":100,"wait_ms":{}}})", wait_ms);
    return weir.post("/v1/claims", body)["claims"].items();
  }
  static Attempt attempt_of(const Json& claim) { return {claim["job"]["id"].text(), claim["lease"].text()}; }
  static Time next_start(const Api& weir) {
    return parse_time(weir.job(weir.claim().id)["started_at"].text()).value();
  }
  static Reply submit_with(const Api& weir, std::string_view fields, std::string_view user = "ann") {
    return weir.post("/v1/jobs", fmt::format(R"({{"type":"demo","user":"{}",{}}})", user, fields));
  }

  // The store goes away in the middle of the action, as if its replica had died at that moment.
  void cut_short(Duration after, const std::function<void()>& action) {
    const auto cut = [](Fleet& fleet, Duration after) -> Task<> {
      co_await sleep_for(after);
      fleet.database.set_reachable(false);
      co_await sleep_for(20ms);
      fleet.database.set_reachable(true);
    };
    begin(cut(*this, after));
    action();
    finish();
  }
};

TEST_F(LongWork, ARetryNamesItsCheckpointWhetherOrNotTheyCameTogether) {
  const Api weir = start_with();
  const Attempt first = weir.begin();
  const std::string retry = line("job.failed", R"({"retry":true,"delay_ms":0})");
  weir.report(first, checkpoint_line("a", "1.10") + line("job.partial_result") + retry);
  const Json claim = claims(weir).at(0);
  EXPECT_EQ(claim["checkpoints"], R"({"a":1.10})");
  weir.report(attempt_of(claim), retry);

  const Events events = weir.events(first.id);
  ASSERT_EQ(events.at(2)["data"], R"({"key":"a"})");
  for (const std::string& data : data_of(events, "job.retrying"))
    EXPECT_EQ(Json{data}["keep_through"], events[2]["id"].text());
  EXPECT_EQ(data_of(events, "job.retrying").size(), 2);
}

TEST_F(LongWork, AJobWhoseSubmitWasCutShortKeepsItsPlaceInTheLine) {
  const Api weir = start_with(R"({"concurrency_per_key":1})");
  for (int step = 0; step < 20; ++step) {
    const std::string body = fmt::format(R"({{"type":"demo","user":"ann","concurrency_key":"{}"}})", step);
    const auto submit = [&](const char* which) {
      return weir.post("/v1/jobs", body, {{"Idempotency-Key", which + std::to_string(step)}});
    };
    Reply first;
    cut_short(500us + step * 50us, [&] { first = submit("first"); });
    if (first.status >= 500) first = submit("first");
    const Reply second = submit("second");
    for (const Reply& expected : {first, second}) {
      const Attempt attempt = attempt_of(claims(weir, 4000).at(0));
      ASSERT_EQ(attempt.id, expected["id"].text()) << step;
      weir.report(attempt, line("job.completed"));
    }
  }
}

TEST_F(LongWork, AQueueThatIsFullOfParentsStillMoves) {
  const Api weir = start_with("{}", {"limits.pending_jobs=3", "limits.running_jobs_per_user=1"});
  const Attempt first = weir.begin();
  std::set<std::string> parents{first.id};
  while (parents.size() < 4) parents.insert(weir.submit());
  weir.report(first, awaiting_line(5));
  EXPECT_EQ(weir.job(first.id)["status"], "waiting");

  std::set<std::string> awaiting{first.id};
  std::size_t ended = 0;
  for (auto taken = claims(weir); !taken.empty(); taken = claims(weir, 1000)) {
    const Attempt attempt = attempt_of(taken.at(0));
    const bool awaits = parents.contains(attempt.id) && awaiting.insert(attempt.id).second;
    weir.report(attempt, awaits ? awaiting_line(5) : line("job.completed"));
    ended += awaits ? 0 : 1;
  }
  EXPECT_EQ(ended, 4 + 4 * 5);
}

TEST_F(LongWork, ChildrenThatFoundTheQueueFullAreMadeOnceItHasRoom) {
  const Api weir = start_with("{}", {"limits.pending_jobs=4"});
  const Attempt parent = weir.begin();
  const Texts others{weir.submit("bob"), weir.submit("bob"), weir.submit("bob"), weir.submit("bob")};
  const auto children = [&] { return weir.get("/v1/jobs?parent=" + parent.id)["jobs"].items().size(); };
  weir.report(parent, awaiting_line(6));
  wait(12s);
  EXPECT_EQ(children(), 1);
  for (const std::string& id : others) weir.post("/v1/jobs/" + id + "/cancel");
  wait(6s);
  EXPECT_EQ(children(), 4);
}

TEST_F(LongWork, AValueThatIsReplacedGivesItsRoomBack) {
  const Api weir = start_with("{}", {"limits.checkpoint_bytes=10B", "limits.checkpoints_per_job=2"});
  const Attempt attempt = weir.begin();
  weir.report(attempt, checkpoint_line("a", "12345678") + checkpoint_line("a", "123456"));
  weir.report(attempt, checkpoint_line("a", "12345") + checkpoint_line("b", "12345"));
  EXPECT_EQ(weir.try_report(attempt, checkpoint_line("b", "123456"))["limit"], "limits.checkpoint_bytes");
  EXPECT_EQ(weir.try_report(attempt, checkpoint_line("b") + checkpoint_line("c"))["limit"],
            "limits.checkpoints_per_job");
  EXPECT_EQ(weir.get("/v1/jobs/" + attempt.id + "/checkpoints")["checkpoints"], R"({"a":12345,"b":12345})");
}

TEST_F(LongWork, ASleepEndsOnTimeAlsoWhenAnotherReplicaMustWakeIt) {
  const Api a = start_with(), b = start("b");
  for (const Duration span : {Duration{7ms}, Duration{20s}}) {
    const Attempt attempt = a.begin();
    a.report(attempt, line("job.sleeping", fmt::format(R"({{"for_ms":{}}})", to_ms(span))));
    const Instant slept = steady_now();
    if (span > 1s) begin_drain("a");
    const Json claim = claims(b, 25'000).at(0);
    EXPECT_LT(std::chrono::abs(steady_now() - slept - span), 3ms);
    EXPECT_EQ(claim["job"]["attempt"], "1");
  }
}

TEST_F(LongWork, AnAnswerToAnOldQuestionDoesNotEndASleep) {
  const Api weir = start_with();
  const Attempt attempt = weir.begin();
  weir.report(attempt, line("job.input_required", R"({"key":"late","park":true,"timeout_ms":500})"));
  const Json claim = claims(weir, 1000).at(0);
  EXPECT_EQ(claim["job"]["questions"].items().at(0)["timed_out"], "true");
  weir.report(attempt_of(claim),
              line("job.input_required", R"({"key":"open"})") + line("job.sleeping", R"({"for_ms":9000})"));
  EXPECT_EQ(weir.post("/v1/jobs/" + attempt.id + "/input", R"({"key":"late"})")["code"], "timed_out");
  EXPECT_EQ(weir.post("/v1/jobs/" + attempt.id + "/input", R"({"key":"open"})").status, 404);
  EXPECT_EQ(weir.job(attempt.id)["waiting_for"], "time");
}

TEST_F(LongWork, ChildrenThatWereCutShortAreEachMadeOnce) {
  const Api weir = start_with("{}", {"limits.running_jobs_per_user=off"});
  const Attempt parent = weir.begin();
  for (Duration after = 100us; weir.job(parent.id)["status"] == "running"; after += 100us)
    cut_short(after, [&] { (void)weir.try_report(parent, awaiting_line(250), 1); });
  ASSERT_EQ(weir.job(parent.id)["child_count"], "100");
  wait(6s);

  int ended = 0;
  for (; weir.job(parent.id)["status"] == "waiting"; ++ended) {
    ASSERT_EQ(weir.job(parent.id)["progress"], fmt::format(R"({{"done":{},"total":250}})", ended));
    weir.report(weir.claim(), line("job.completed", "7"));
  }
  EXPECT_EQ(ended, 250);
  EXPECT_EQ(claims(weir).at(0)["children"]["249"]["result"], "7");
}

TEST_F(LongWork, ACancelThatIsCutShortStillReachesEveryDescendantAndRetentionTakesThemAll) {
  const Api weir = start_with("{}", {"retention.jobs=20s"});
  for (Duration after = 100us; after < 2ms; after += 300us) {
    const Attempt parent = weir.begin();
    weir.report(parent, awaiting_line(2));
    weir.report(weir.claim(), awaiting_line(2));
    const std::string cancel = "/v1/jobs/" + parent.id + "/cancel";
    cut_short(after, [&] { (void)weir.post(cancel); });
    (void)weir.post(cancel);
    wait(11s);
    ASSERT_EQ(weir.get("/v1/jobs?status=canceled")["jobs"].items().size(), 5) << after.count();
    wait(10s);
    ASSERT_TRUE(database.snapshot().jobs.empty() && database.snapshot().counters.empty()) << after.count();
  }
}

TEST_F(LongWork, AParentFailsRatherThanBeGivenMoreResultsThanTheLimit) {
  const Api weir = start_with("{}", {"limits.children_bytes=100B"});
  const Attempt grandparent = weir.begin();
  weir.report(grandparent, awaiting_line(1));
  const Attempt parent = weir.claim();
  weir.report(parent, awaiting_line(1));
  weir.report(weir.claim(), line("job.completed", json::quote(std::string(100, 'x'))));
  wait(10ms);
  EXPECT_EQ(weir.job(parent.id)["error"]["reason"], "too_large");
  EXPECT_NE(weir.job(grandparent.id)["status"], "waiting");
}

TEST_F(LongWork, WhereverAStepIsCutShortNoLimitIsPassedAndEveryJobRunsInOrder) {
  const Api weir = start_with(R"({"concurrency":2,"concurrency_per_key":1,"attempts":99,"lease_ms":3000})");
  for (Duration after = 100us; after < 3ms; after += 200us) {
    for (const char* user : {"ann", "bob"}) {
      const auto fields = fmt::format(R"("concurrency_key":"k","idempotency_key":"{}")", after.count());
      cut_short(after, [&] { (void)submit_with(weir, fields, user); });
      ASSERT_LT(submit_with(weir, fields, user).status, 300);
      wait(6s);
    }
    for (const char* user : {"ann", "bob"}) {
      std::vector<Json> running;
      cut_short(after, [&] { running = claims(weir); });
      if (running.empty()) running = claims(weir, 20'000);
      ASSERT_EQ(running.size(), 1) << after.count();
      ASSERT_EQ(running[0]["job"]["user"], user);
      cut_short(after, [&] { (void)weir.try_report(attempt_of(running[0]), line("job.completed"), 1); });
      ASSERT_EQ(weir.try_report(attempt_of(running[0]), line("job.completed"), 1).status, 200);
    }
  }
  wait(6s);
  for (const auto& [name, entries] : database.snapshot().indexes)
    EXPECT_TRUE(name[0] != 'p' && name[0] != 'm') << name;
}

TEST_F(LongWork, ARateIsAWindowThatSlides) {
  const Api weir = start_with(R"({"rate":{"starts":2,"per_ms":1000}})");
  for (int count = 0; count < 5; ++count) weir.submit();
  const Instant began = steady_now();
  EXPECT_EQ(claims(weir).size(), 2);
  EXPECT_EQ(weir.job(weir.submit())["pending_reason"], "rate");
  EXPECT_EQ(claims(weir, 5000).size(), 2);
  EXPECT_TRUE(steady_now() - began >= 1s && steady_now() - began < 1040ms);
}

TEST_F(LongWork, APermitThatIsSlowToComeDoesNotShortenTheRatesPeriod) {
  const Api weir = start_remote();
  weir.declare(R"({"rate":{"starts":1,"per_ms":1000}})");
  weir.submit();
  weir.submit();
  bool was_slow = false;
  tampering.before_call = [&](const StoreCall& call) {
    return call.commit != nullptr && !std::exchange(was_slow, true) ? 300ms : 0ms;
  };
  const Time first = next_start(weir);
  EXPECT_GE(next_start(weir) - first, 1s);
}

// Another replica may find that permit expired, and its release may be slow too.
TEST_F(LongWork, ALateReleaseOfASlowPermitDoesNotFreeTheOneThatReplacedIt) {
  const Api weir = start_remote();
  weir.declare(R"({"rate":{"starts":1,"per_ms":1000}})");
  weir.submit();
  weir.submit();
  std::vector<Commit> commits;
  tampering.before_call = [&](const StoreCall& call) {
    if (call.commit == nullptr) return 0ms;
    commits.push_back(*call.commit);
    return commits.size() == 1 ? 1500ms : 0ms;
  };
  const Time first = next_start(weir);
  tampering.before_call = nullptr;

  const Commit& release = commits.at(1);
  ASSERT_EQ(release.counters.at(0).delta, -1);
  const auto other = database.connect();
  run(other->open({}));
  run(other->commit(release));
  run(other->close());
  EXPECT_GE(next_start(weir) - first, 1s);
}

TEST_F(LongWork, AResumeThatAnErasureOvertakesMakesNoJob) {
  const Api weir = start_remote();
  weir.declare();
  const Attempt attempt = weir.begin();
  weir.report(attempt, checkpoint_line("a") + line("job.failed", R"({"message":"no"})"));
  tampering.before_call = [](const StoreCall& call) { return call.name == "attachments" ? 1s : 0s; };
  Outcome<Reply> resumed;
  begin(resumed.capture(
      weir.begin_call({"POST", "/v1/jobs/" + attempt.id + "/retry", {}, R"({"resume":true})"})));
  wait(100ms);
  EXPECT_EQ(weir.call({.method = "DELETE", .target = "/v1/jobs/" + attempt.id}).status, 204);
  finish();
  EXPECT_EQ(resumed.take().status, 404);
  EXPECT_THAT(claims(weir), IsEmpty());
}

TEST_F(LongWork, AChildThatIsMadeAloneIsReadWithoutTheRestOfItsList) {
  constexpr std::size_t count = 60;
  const Api weir = start_remote("a", {"limits.pending_jobs=1"});
  weir.declare();
  const auto input_of = [](std::size_t index) { return std::string(8000 + index, 'x'); };
  Texts list;
  for (std::size_t index = 0; index < count; ++index)
    list.push_back(fmt::format(R"({{"key":"{}","type":"demo","input":"{}"}})", index, input_of(index)));
  weir.report(weir.begin(), line("job.awaiting", fmt::format(R"({{"children":{}}})", json::array(list))));

  std::size_t chunks_read = 0;
  tampering.before_call = [&](const StoreCall& call) {
    chunks_read += call.name == "get_chunk" ? 1 : 0;
    return 0s;
  };
  for (std::size_t index = 0; index < count; ++index) {
    const Json claim = claims(weir, 10'000).at(0);
    ASSERT_TRUE(claim["job"]["input"] == input_of(index)) << index;
    weir.report(attempt_of(claim), line("job.completed"));
  }
  EXPECT_LT(chunks_read, 3 * count);
}

}  // namespace
}  // namespace weir::simulated
