#include "fleet.hpp"

namespace weir::simulated {
namespace {

// A client of the revision 2025-11-25, which may send each message to another replica.
class McpEndpoint : public FleetTest {
 protected:
  void connect(const Api& user) {
    const Reply reply = user.call(message(
        R"("id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},)"
        R"("clientInfo":{"name":"test","version":"1"}})"));
    headers.emplace_back("Mcp-Session-Id", net::find_header(reply.headers, "Mcp-Session-Id").value());
    headers.emplace_back("MCP-Protocol-Version", "2025-11-25");
    user.call(message(R"("method":"notifications/initialized")"));
  }

  [[nodiscard]] net::ClientRequest message(std::string_view members) const {
    return {"POST", "/mcp", headers, R"({"jsonrpc":"2.0",)" + std::string{members} + '}'};
  }
  [[nodiscard]] net::ClientRequest call_of_demo() const {
    return message(
        R"("id":1,"method":"tools/call","params":{"name":"demo","arguments":{},"_meta":{"progressToken":"p"}})");
  }

  net::Fields headers{{"Accept", "application/json, text/event-stream"}};
  const Api a = start_with(R"({"public":true})", {"mcp.reply_within=10s"}), b = start("b");
  const Api ann_at_a = a.as_user("ann"), ann_at_b = b.as_user("ann");
};

TEST_F(McpEndpoint, ACallGetsItsJobsProgressAndThenItsResult) {
  connect(ann_at_b);
  Stream call = ann_at_a.open(call_of_demo());
  const Attempt attempt = b.claim();
  b.report(attempt, line("job.progress", R"({"done":1,"total":2})"));
  EXPECT_EQ(call.read().at(0)["params"]["progressToken"], "p");
  b.report(attempt, line("job.completed", R"({"sum":1.10})"));
  EXPECT_EQ(call.read().back()["result"]["structuredContent"], R"({"sum":1.10})");
  EXPECT_TRUE(call.ended);
}

TEST_F(McpEndpoint, ACallThatWasCutGoesOnAtAnotherReplica) {
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  call.read();
  call.close();
  a.report(a.claim(), line("job.completed", R"({"sum":3})"));
  headers.emplace_back("Last-Event-ID", call.cursor);
  EXPECT_EQ(ann_at_b.open({.target = "/mcp", .headers = headers})
                .read()
                .back()["result"]["structuredContent"]["sum"],
            "3");
}

TEST_F(McpEndpoint, AClientThatStopsReadingIsCutAfterOneStallTimeout) {
  const Api c = start("c", {"streams.stall_timeout=3s"}), ann_at_c = c.as_user("ann");
  connect(ann_at_c);
  ann_at_c.call(message(R"("id":2,"method":"logging/setLevel","params":{"level":"debug"})"));
  Stream call = ann_at_c.open(call_of_demo());
  const Attempt attempt = c.claim();
  for (int round = 0; round < 10; ++round)
    c.report(attempt, line("job.log", json::quote(std::string(10'000, 'x'))));
  wait(2500ms);
  EXPECT_EQ(c.metric("weir_streams_blocked"), "1");
  wait(1s);
  EXPECT_EQ(c.metric("weir_streams_blocked"), "0");
  call.read();
  EXPECT_TRUE(call.was_cut);
}

TEST_F(McpEndpoint, ASessionsOwnStreamTellsOfAChangeMadeAtAnotherReplica) {
  connect(ann_at_a);
  Stream listening = ann_at_b.open({.target = "/mcp", .headers = headers});
  listening.read();
  a.declare(R"({"public":true,"description":"Changed."})");
  EXPECT_EQ(listening.read().at(0)["method"], "notifications/tools/list_changed");
}

TEST_F(McpEndpoint, ACallThatOutlastsItsTimeIsHandedOffAndItsJobGoesOn) {
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  const Attempt attempt = a.claim();
  call.read(9800ms);
  EXPECT_FALSE(call.ended);
  EXPECT_THAT(call.read(400ms).back()["result"].raw, HasSubstr(attempt.id));
  EXPECT_EQ(a.job(attempt.id)["status"], "running");
}

TEST_F(McpEndpoint, AQuestionIsAskedOnTheCallAndMayBeAnsweredAtAnyReplica) {
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  const Attempt attempt = a.claim();
  a.report(attempt,
           line("job.input_required",
                R"({"key":"q","schema":{"type":"object","properties":{"size":{"type":"integer"}}}})"));
  const Json question = call.read().at(0);
  ASSERT_EQ(question["method"], "elicitation/create");
  ann_at_b.call(message(R"("result":{"action":"accept","content":{"size":4}},"id":)" + question["id"].raw));
  EXPECT_EQ(a.try_report(attempt)["answers"]["q"]["size"], "4");
}

TEST_F(McpEndpoint, ACancelEndsTheJobWhetherItComesAfterItsCallOrOvertakesIt) {
  const std::string cancel = R"("method":"notifications/cancelled","params":{"requestId":1})";
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  ann_at_b.call(message(cancel));
  EXPECT_THAT(call.read(), IsEmpty());
  EXPECT_TRUE(call.ended);

  headers.resize(1);
  connect(ann_at_a);
  ann_at_b.call(message(cancel));
  ann_at_a.call(call_of_demo());
  EXPECT_EQ(a.get("/v1/jobs?status=canceled")["jobs"].items().size(), 2);
}

TEST_F(McpEndpoint, ACallThatIsOutOfTimeGivesTheLogsWhoseHintsAreLateBeforeItsResult) {
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  const Attempt attempt = a.claim();
  call.read(9800ms);
  database.set_losing_hints(true);
  b.report(attempt, line("job.log", R"("last words")") + line("job.completed", R"({"sum":3})"));
  const Events messages = call.read(400ms);
  ASSERT_EQ(messages.size(), 2);
  EXPECT_EQ(messages[0]["params"]["data"], "last words");
  EXPECT_EQ(messages[1]["result"]["structuredContent"]["sum"], "3");
}

TEST_F(McpEndpoint, AResumedCallThatMeetsAnOutageGoesOnFromWhereItHasCome) {
  const Api ann_at_c = start_remote("c").as_user("ann");
  connect(ann_at_a);
  Stream call = ann_at_a.open(call_of_demo());
  call.read();
  call.close();
  const auto resume = [&](const Api& user) {
    net::Fields resuming = headers;
    resuming.emplace_back("Last-Event-ID", call.cursor);
    call = user.open({.target = "/mcp", .headers = resuming});
    return call.read();
  };
  // The result is stored apart, and so is read after the log has been sent.
  a.report(a.claim(),
           line("job.log", R"("once")") + line("job.completed", json::quote(std::string(20'000, 'x'))));
  tampering.before_call = [](const StoreCall& each) {
    if (each.name == "get_chunk") throw store_problem("store_unavailable", "the store cannot be reached");
    return 0s;
  };
  const Events before = resume(ann_at_c), after = resume(ann_at_b);
  ASSERT_EQ(before.size(), 1);
  EXPECT_EQ(before[0]["params"]["data"], "once");
  ASSERT_EQ(after.size(), 1);
  EXPECT_THAT(after[0]["result"].raw, HasSubstr("xxx"));
}

}  // namespace
}  // namespace weir::simulated
