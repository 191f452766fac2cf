#include "targets.hpp"

#include <fstream>

#include <sys/mman.h>

#include "answers.hpp"
#include "checks.hpp"
#include "platform/base/unique_fd.hpp"
#include "platform/base/utf8.hpp"
#include "platform/net/sse_parser.hpp"
#include "requests.hpp"
#include "rules/event_line.hpp"
#include "rules/redaction.hpp"
#include "rules/report.hpp"
#include "server/config/compare.hpp"
#include "server/config/listing.hpp"
#include "server/config/loader.hpp"
#include "server/mcp/negotiation.hpp"
#include "server/mcp/results.hpp"
#include "server/mcp/resume_token.hpp"
#include "stored_bytes.hpp"
#include "worker/bridge/translation.hpp"
#include "worker/commands/output_parser.hpp"

namespace weir::fuzz {
namespace {

constexpr ReportLimits report_limits{.event_bytes = 1 << 20, .progress_bytes = 1 << 16, .json_depth = 64};

void check_children(std::string_view data) {
  for (const ChildData& child : read_children(data)) require_framable_json(child.input);
}

void report_lines(std::string_view input) try {
  const Report report = parse_report(input, {.attempt = 1}, report_limits, Time{});
  if (report.progress) require_framable_json(Progress::decode(report.progress->encode()).data);
  auto event = report.events.begin();
  for (const Entry& entry : pack("job_1", report.events)) {
    for (EventLineReader lines{entry.lines}; !lines.done(); ++event) {
      const EventLine line = lines.take();
      require(line.data == event->data && line.head.type == event->head.type &&
                  line.head.time == event->head.time,
              "an event is read as it was stored");
      require_framable_json(line.data);
      if (const auto shown = redacted(line.head, line.data)) require_framable_json(*shown);
      if (line.head.type == EventType::awaiting) check_children(line.data);
    }
  }
  require(event == report.events.end(), "every event is stored");
} catch (const Problem& problem) {
  require(problem.status == 400 || problem.status == 413, "a bad report is the caller's fault");
}

void cursors(std::string_view input) {
  if (const auto cursor = Cursor::parse(input)) {
    require(Cursor::parse(cursor->text()) == cursor, "a cursor survives being written");
    const LogBounds log{.head = 90, .floor = 10, .epochs = {{cursor->epoch, 0}, {cursor->epoch + 1, 50}}};
    require(locate(*cursor, log).cursor.seq <= log.head, "no reader is placed past the head");
  }
  if (const auto resume_token = mcp::ResumeToken::parse(input)) {
    require_framable_json(mcp::response(resume_token->request_id, "{}"));
    if (!resume_token->progress_token.empty()) require_framable_json(resume_token->progress_token);
    const auto again = mcp::ResumeToken::parse(resume_token->text());
    require(again && again->job == resume_token->job && again->told == resume_token->told,
            "a bookmark survives being written");
  }
}

void leases(std::string_view input) {
  const auto lease = Lease::parse(input);
  if (!lease) return;
  require(lease->period >= Duration::zero(), "a lease has a period");
  require(User::from_key(lease->user.key()) == lease->user, "a lease names one user");
  parse_report(R"({"type":"job.progress","data":{"percent":1}})", *lease, report_limits, Time{});
}

std::vector<worker::Event> output_events(std::string_view input, std::size_t piece, bool reads_events) {
  constexpr std::size_t most_held = 256;
  worker::OutputParser parser{
      {.reads_events = reads_events, .max_log_bytes = 64, .max_event_bytes = most_held}};
  std::vector<worker::Event> events;
  for (std::size_t at = 0; at < input.size(); at += piece) {
    std::ranges::move(parser.feed(input.substr(at, piece)), std::back_inserter(events));
    require(parser.held_bytes() <= most_held, "the parser's buffer has a ceiling");
    for (const worker::Event& guess : worker::OutputParser{parser}.settle())
      require_framable_json(guess.line);
  }
  std::ranges::move(parser.finish(), std::back_inserter(events));
  return events;
}

void command_output(std::string_view input) {
  const auto events = output_events(input, input.size(), true);
  require(events == output_events(input, 7, true), "where the output is cut makes no difference");
  for (const worker::Event& event : events) require_framable_json(event.line);
  // The events that a command spells out are for Weir to judge. Those made from its text must all pass.
  for (const worker::Event& event : output_events(input, input.size(), false))
    parse_report(event.line, {.attempt = 1}, report_limits, Time{});
}

// A command logs a string of its input. After a line break or a move of the cursor, nothing marks it as one.
void echoed_input(std::string_view input) {
  if (!is_utf8(input) || input.find_first_of("\r\n\x1B") != std::string_view::npos) return;
  worker::OutputParser parser{{.reads_events = true}};
  parser.expect_echo_of(json::Writer{}.add("name", input).finish());
  std::vector<worker::Event> events = parser.feed("working on " + std::string{input} + '\n');
  std::ranges::move(parser.finish(), std::back_inserter(events));
  for (const worker::Event& event : events) require(event.type == EventType::log, "an echo is only a log");
}

void message_from_client(std::string_view input) try {
  const auto message = mcp::parse_from_client(mcp::valid_json(input));
  const net::Fields headers{{"MCP-Protocol-Version", "2026-07-28"}, {"Mcp-Method", message.method}};
  require_framable_json(mcp::negotiate(message, nullptr, std::nullopt).capabilities.json());
  if (!message.result.empty()) {
    const std::string result = mcp::tool_result(json::one_line(message.result), mcp::Revision::july_2026);
    require_framable_json(
        mcp::response(message.id, mcp::Result::from(result).json(mcp::Revision::july_2026)));
  }
  mcp::negotiate(message, &headers, std::nullopt);
} catch (const mcp::RpcError& error) {
  require_framable_json(mcp::error_response({}, error));
}

void messages_from_upstream(std::string_view input) try {
  for (const bridge::Message& message : bridge::Message::parse(input)) {
    require_framable_json(message.text());
    const auto event = message.is_reply()     ? bridge::ending_for(message)
                       : message.is_request() ? bridge::question_for("key", message)
                                              : bridge::event_for(message);
    if (event) require_framable_json(event->line);
    (void)bridge::parking_questions(message.result, {});
  }
} catch (const Problem& problem) {
  require(problem.status == 400, "a bad message is its sender's fault");
}

void mcp_messages(std::string_view input) {
  message_from_client(input);
  messages_from_upstream(input);
  const bridge::OutputLine printed = bridge::read_output_line(input);
  require(is_utf8(printed.text), "what a server prints can be logged");
  for (const bridge::Message& message : printed.messages) require_framable_json(message.text());
  net::SseParser whole, cut;
  auto events = cut.feed(input.substr(0, input.size() / 2));
  std::ranges::move(cut.feed(input.substr(input.size() / 2)), std::back_inserter(events));
  require(events == whole.feed(input), "where an SSE stream is cut makes no difference");
}

void settings_file(std::string_view input) try {
  const UniqueFd file{memfd_create("weir.toml", 0)};
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  std::ofstream{path, std::ios::binary} << input;
  const config::Loaded loaded = config::load({path, {{"HOME", "/home/ann"}}});
  require(!config::list_settings(loaded.settings).empty() && !config::fingerprint(loaded.settings).empty(),
          "settings that load can be shown");
} catch (const config::Error& error) {
  require(*error.what() != '\0', "a refusal says why");
}

}  // namespace

const std::map<std::string_view, Target>& targets() {
  static const std::map<std::string_view, Target> all{{"bulk", bulk_body},
                                                      {"cron", cron_line},
                                                      {"cursor", cursors},
                                                      {"document", documents},
                                                      {"echo", echoed_input},
                                                      {"failure", failure_message},
                                                      {"file_headers", file_headers},
                                                      {"http_answer", http_answer},
                                                      {"job_filter", job_filter},
                                                      {"job_record", job_record},
                                                      {"job_type", job_type},
                                                      {"json_edit", json_edits},
                                                      {"key_set", key_set},
                                                      {"lease", leases},
                                                      {"mcp", mcp_messages},
                                                      {"no_proxy", proxy_exemptions},
                                                      {"operation", operation},
                                                      {"otel", otel_variables},
                                                      {"output", command_output},
                                                      {"postgres_bytes", postgres_bytes},
                                                      {"postgres_url", postgres_url},
                                                      {"quantity", quantities},
                                                      {"redis_bytes", redis_bytes},
                                                      {"redis_reply", redis_reply},
                                                      {"report", report_lines},
                                                      {"schedule", schedule},
                                                      {"schema", json_schema},
                                                      {"settings", settings_file},
                                                      {"sqlite_journal", sqlite_journal},
                                                      {"sqlite_journal_file", sqlite_journal_file},
                                                      {"submit", submit_body},
                                                      {"token", token},
                                                      {"traceparent", traceparent}};
  return all;
}

}  // namespace weir::fuzz
