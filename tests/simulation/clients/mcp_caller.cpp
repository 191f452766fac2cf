#include "clients/mcp_caller.hpp"

#include "clients/job_plan.hpp"
#include "model/call_check.hpp"
#include "platform/base/crypto.hpp"
#include "platform/net/sse_parser.hpp"

namespace weir::simulator {
namespace {

class McpSession {
 public:
  McpSession(Context& context, Account& account) : context_{context}, caller_{*account.caller} {}

  Task<> run() {
    co_await initialize();
    while (context_.brings_work()) {
      co_await call_one_tool();
      co_await sleep_for(context_.dice.between(10ms, 1s));
    }
  }

 private:
  [[nodiscard]] net::ClientRequest message(json::Writer members) const {
    return {"POST", "/mcp", headers_, members.add("jsonrpc", "2.0").finish()};
  }
  net::ClientRequest request(std::string_view method, const json::Writer& params) {
    return message(json::Writer{}.add("id", ++last_id_).add("method", method).add("params", params));
  }

  Task<> initialize() {
    const auto params = json::Writer{}
                            .add("protocolVersion", "2025-11-25")
                            .add("capabilities", json::Raw{R"({"elicitation":{}})"})
                            .add("clientInfo", json::Raw{R"({"name":"simulator","version":"1"})"});
    while (headers_.size() == 1) {
      const auto reply = co_await caller_.try_once(request("initialize", params));
      if (const auto session = reply ? net::find_header(reply->headers, "Mcp-Session-Id") : std::nullopt) {
        headers_.emplace_back("Mcp-Session-Id", *session);
        headers_.emplace_back("MCP-Protocol-Version", "2025-11-25");
      }
      co_await sleep_for(100ms);
    }
  }

  Task<> call_one_tool() {
    const char* type = context_.dice.one_of({"plain", "timed", "once"});
    JobPlan plan = JobPlan::choose(context_.dice, type);
    plan.tag = random_token(8);
    plan.input_bytes = 0;
    context_.timeline.note("mcp", "calls {} with the tag {}", type, plan.tag);
    model::CallCheck check{context_.ledger, plan.tag};
    std::string result = co_await call(type, plan.json(), &check);
    if (result.empty()) co_return;

    const std::string job = json::text_at(result, {"_meta", "dev.weir/job", "id"});
    if (job.empty()) co_return check.check_result(result, /*had_all_logs=*/true);
    context_.timeline.note("mcp", "is handed {}", job);
    while (!model::CallCheck::has_outcome(result) && !context_.ledger.has_vanished(job)) {
      co_await sleep_for(200ms);
      result = co_await call("weir_wait", json::Writer{}.add("job", job).finish(), nullptr);
    }
    if (model::CallCheck::has_outcome(result)) check.check_result(result, /*had_all_logs=*/false);
  }

  // Gives its result, or nothing if it broke before it could be resumed.
  Task<std::string> call(std::string tool, std::string arguments, model::CallCheck* check) {
    net::ClientRequest next =
        request("tools/call", json::Writer{}
                                  .add("name", tool)
                                  .add("arguments", json::Raw{arguments})
                                  .add("_meta", json::Writer{}.add("progressToken", "p")));
    result_.clear();
    for (std::string resume_id;;) {
      if (const auto stream = co_await caller_.open(next)) co_await read(*stream, resume_id, check);
      if (!result_.empty() || resume_id.empty()) co_return result_;
      co_await sleep_for(context_.dice.between(10ms, 500ms));
      context_.timeline.note("mcp", "resumes its call from {}", from_base64(resume_id).value_or(resume_id));
      next = {.target = "/mcp", .headers = headers_};
      next.headers.emplace_back("Last-Event-ID", resume_id);
    }
  }

  Task<> read(net::ResponseStream& stream, std::string& resume_id, model::CallCheck* check) {
    require(stream.status() == 200, property::sessions, "a request of a session got {}", stream.status());
    const bool is_one_message =
        net::find_header(stream.headers(), "Content-Type").value_or("").starts_with("application/json");
    net::SseParser parser;
    std::string body;
    while (const auto piece = co_await read_piece(stream)) {
      if (piece->empty()) co_return take(body, check);
      if (is_one_message) {
        body += *piece;
        continue;
      }
      for (const net::SseEvent& event : parser.feed(*piece)) take(event.data, check);
      if (!parser.last_id().empty()) resume_id = parser.last_id();
    }
  }

  void take(std::string_view text, model::CallCheck* check) {
    if (text.empty()) return;
    context_.timeline.note("mcp", "gets {:.200}", text);
    const json::Object fields{text};
    const std::string method = fields.string("method").value_or("");
    if (method.empty()) result_ = fields.raw("result").value_or("{}");
    if (method == "elicitation/create") context_.tasks.start(answer(std::string{fields.raw("id").value()}));
    if (check == nullptr) return;
    if (method == "notifications/message") check->take_log(json::member_at(text, {"params", "data"}));
    if (method == "notifications/progress")
      check->take_progress(fields.object("params")->number("progress").value());
  }

  Task<> answer(std::string id) {
    co_await caller_.try_once(message(json::Writer{}
                                          .add("id", json::Raw{id})
                                          .add("result", json::Raw{R"({"action":"accept","content":{}})"})));
  }

  Context& context_;
  Caller& caller_;
  net::Fields headers_{{"Accept", "application/json, text/event-stream"}};
  std::int64_t last_id_ = 0;
  std::string result_;
};

}  // namespace

Task<> call_tools(Context& context, Account& account) {
  McpSession session{context, account};
  co_await session.run();
}

}  // namespace weir::simulator
