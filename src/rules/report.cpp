#include "rules/report.hpp"

#include <algorithm>
#include <set>

#include <fmt/compile.h>

#include "platform/base/utf8.hpp"
#include "rules/job_type.hpp"

namespace weir {
namespace {

// An event in memory takes several times the shortest line.
constexpr std::size_t max_report_events = 100'000;

Problem too_many_events() {
  return refuse(
      {.status = 413,
       .code = "too_large",
       .detail = fmt::format("the report has more than {} lines besides progress", max_report_events),
       .hint = "Send them in several reports."});
}

std::optional<Duration> read_delay(const json::Object& object, std::string_view name) {
  const auto ms = object.integer(name, 0, to_ms(longest_wait));
  return ms ? std::optional<Duration>{std::chrono::milliseconds{*ms}} : std::nullopt;
}

std::string read_key(const json::Object& object) {
  std::string key = object.required_string("key");
  if (key.empty()) throw object.wrong("key", "at least one character");
  if (!is_name(key)) throw object.wrong("key", "at most 256 bytes of UTF-8, without control characters");
  return key;
}

constexpr bool is_ordinary(EventType type) {
  return type == EventType::log || type == EventType::partial_result;
}

struct Surroundings {
  std::string_view before, after;
};

Surroundings around(std::string_view part, std::string_view whole) {
  return {{whole.begin(), part.begin()}, {part.end(), whole.end()}};
}

class ReportParser {
 public:
  ReportParser(const Lease& lease, const ReportLimits& limits, Time now)
      : lease_{lease}, limits_{limits}, now_{now} {}

  Report parse(std::string_view body) {
    for (std::size_t number = 1; !body.empty(); ++number) {
      const std::string_view line = trim(take_until(body, '\n'));
      if (line.empty()) continue;
      if (report_.events.size() == max_report_events) throw too_many_events();
      if (add_if_like_last(line)) continue;
      where_ = fmt::format(FMT_COMPILE("line {}"), number);
      add(line);
    }
    report_.ends_lease = ended_ || parked_ || waits_;
    return std::move(report_);
  }

 private:
  // Most lines of a long report differ from the one before only in their data, so only that is read.
  bool add_if_like_last(std::string_view line) {
    const auto [before, after] = around_data_;
    if (before.empty() || !line.starts_with(before)) return false;
    line.remove_prefix(before.size());
    if (!line.ends_with(after)) return false;
    const std::string_view data = line.substr(0, line.size() - after.size());
    const bool is_plain = json::is_plain_string(data);
    if (data.size() > limits_.event_bytes || !(is_plain || json::is_value(data, limits_.json_depth)))
      return false;
    const EventHead head = report_.events.back().head;
    report_.bytes += data.size();
    report_.events.push_back({head, is_plain ? data : safe_to_send(head.type, data)});
    return true;
  }

  void add(std::string_view text) {
    const json::Object line{text, where_, limits_.json_depth};
    const EventHead head = read_head(line);
    if (ended_) throw invalid(where_ + " follows the final event");
    if (waits_) throw invalid(where_ + " follows an event that makes the job wait");

    const auto given = line.raw("data");
    const bool is_object = head.type == EventType::progress || head.type == EventType::failed;
    const std::string_view data = given.value_or(is_object ? "{}" : "null");
    const bool parks = head.type == EventType::input_required && read_asking(data, where_data()).parks;
    if (parked_ && !parks) throw invalid(where_ + " follows a question that parks the job");
    parked_ = parks;
    ended_ = kind_of(head.type).final;
    waits_ = !ended_ && ends_lease(head.type);
    around_data_ = given && is_ordinary(head.type) ? around(*given, text) : Surroundings{};

    if (head.type == EventType::progress) {
      set_progress(head.time, data);
      return;
    }
    if (data.size() > limits_.event_bytes)
      throw too_large(where_data(), "limits.event_bytes", limits_.event_bytes);
    if (head.type == EventType::failed) {
      read_failure(data, where_data());
      report_.failure_detail = whole_characters(line.string("detail").value_or(""), max_failure_detail);
    }
    if (head.type == EventType::checkpoint) read_checkpoint(data, where_data());
    if (head.type == EventType::sleeping) read_sleep(data, now_, where_data());
    report_.bytes += data.size();
    report_.events.push_back({head, safe_to_send(head.type, data)});
  }

  std::string_view safe_to_send(EventType type, std::string_view data) {
    // A log is for people to read, and some parsers refuse half a character. A result stays as it was sent.
    if (type == EventType::log && data.find("\\u") != std::string_view::npos)
      return report_.rewritten.emplace_front(json::without_lone_surrogates(json::one_line(data)));
    return json::may_break_lines(data) ? report_.rewritten.emplace_front(json::one_line(data)) : data;
  }

  [[nodiscard]] EventHead read_head(const json::Object& line) const {
    const auto type = find_event_type(line.required_string("type"));
    if (!type || !kind_of(*type).from_worker) {
      throw line.wrong(
          "type",
          "job.progress, job.log, job.partial_result, job.checkpoint, job.sleeping, job.awaiting, "
          "job.input_required, job.completed or job.failed");
    }
    const auto time_text = line.string("time");
    const auto time = time_text ? parse_time(*time_text) : now_;
    if (!time) throw line.wrong("time", "an RFC 3339 time, such as 2030-01-31T12:00:00.250Z");

    const bool is_log = type == EventType::log;
    const bool internal = line.boolean("internal").value_or(false);
    if (internal && !is_log && type != EventType::failed)
      throw invalid(where_ + " cannot be `internal`: only job.log and job.failed can");
    return {.type = *type,
            .attempt = lease_.attempt,
            .time = *time,
            .level = is_log ? line.choice("level", log_levels) : std::nullopt,
            .hidden = internal || (is_log && lease_.hide_logs)};
  }

  void set_progress(Time time, std::string_view data) {
    if (data.size() > limits_.progress_bytes) {
      throw too_large(where_data(), "limits.progress_bytes", limits_.progress_bytes);
    }
    progress_mark(json::Object{data, where_data()});
    report_.progress = {lease_.attempt, time, lease_.progress, json::one_line(data)};
    ++report_.progress_lines;
  }

  [[nodiscard]] std::string where_data() const { return "the data of " + where_; }

  const Lease& lease_;
  const ReportLimits& limits_;
  Time now_;
  Report report_;
  std::string where_;
  Surroundings around_data_;  // Of the last line, if it was an ordinary event.
  bool ended_ = false, parked_ = false, waits_ = false;
};

}  // namespace

bool Report::is_ordinary() const {
  return std::ranges::all_of(events, [](const EventLine& event) {
    return weir::is_ordinary(event.head.type) && event.data.size() <= max_inline_bytes;
  });
}

bool Report::is_free() const { return events.empty() || kind_of(events.front().head.type).final; }

Report parse_report(std::string_view body, const Lease& lease, const ReportLimits& limits, Time now) {
  return ReportParser{lease, limits, now}.parse(without_bom(body));
}

Asking read_asking(std::string_view data, std::string_view what) {
  const json::Object question{data, what};
  question.allow_only({"key", "message", "schema", "park", "state", "kind", "params", "timeout_ms"});
  (void)question.string("message");
  (void)question.string("kind");
  if (const auto schema = question.raw("schema"); schema != "true" && schema != "false")
    (void)question.object("schema");
  (void)question.object("params");
  Asking asking{read_key(question), question.boolean("park").value_or(false), question.raw("state"),
                question.raw("kind") ? std::nullopt : question.raw("schema"),
                read_delay(question, "timeout_ms")};
  if (asking.timeout && !asking.parks) throw question.wrong("timeout_ms", "left out, unless `park` is true");
  return asking;
}

Failure read_failure(std::string_view data, std::string_view what) {
  const json::Object failure{data, what};
  (void)failure.object("rpc_error");
  const bool retry = failure.boolean("retry").value_or(false);
  return {failure.string("message").value_or(""), retry,
          retry ? read_delay(failure, "delay_ms") : std::nullopt};
}

CheckpointData read_checkpoint(std::string_view data, std::string_view what) {
  const json::Object checkpoint{data, what};
  checkpoint.allow_only({"key", "value", "note"});
  return {read_key(checkpoint), checkpoint.raw("value").value_or("null"), checkpoint.raw("note")};
}

Time read_sleep(std::string_view data, Time now, std::string_view what) {
  const json::Object sleep{data, what};
  sleep.allow_only({"for_ms", "until"});
  const auto until = read_later_time(sleep, "until", "for_ms", now);
  if (!until) throw sleep.wrong("for_ms", "given, unless `until` is");
  return *until;
}

std::vector<ChildData> read_children(std::string_view data, std::string_view what) {
  const json::Object wait{data, what};
  wait.allow_only({"children"});
  const std::string_view list = wait.raw("children").value_or("");
  if (!list.starts_with('[')) throw wait.wrong("children", "a list");
  std::vector<ChildData> children;
  std::set<std::string> keys;
  for (const std::string_view item : json::elements(list, "`children`")) {
    const json::Object child{item, fmt::format("children[{}]", children.size())};
    child.allow_only({"key", "type", "input"});
    children.push_back(
        {read_key(child), child.required_string("type"), child.raw("input").value_or("null"), item});
    check_type_name(children.back().type);
    if (!keys.insert(children.back().key).second)
      throw child.wrong("key", "unlike that of every other child");
  }
  return children;
}

std::optional<Time> read_later_time(const json::Object& object, std::string_view time,
                                    std::string_view delay_ms, Time now) {
  const auto delay = read_delay(object, delay_ms);
  const auto text = object.string(time);
  if (!text) return delay ? std::optional{now + *delay} : std::nullopt;
  if (delay) throw object.wrong(delay_ms, fmt::format("left out, since `{}` is given", time));
  const auto given = parse_time(*text);
  if (!given) throw object.wrong(time, "an RFC 3339 time, such as 2030-01-31T12:00:00Z");
  if (*given > now + longest_wait) throw object.wrong(time, "at most 366 days from now");
  return given;
}

}  // namespace weir
