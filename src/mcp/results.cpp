#include "mcp/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/progress.hpp"

namespace weir::mcp {
namespace {

constexpr std::string_view object_type = R"("object")";
constexpr const char* related_task_key = "io.modelcontextprotocol/related-task";

bool is_content_block(std::string_view block) {
  constexpr std::array<std::string_view, 5> kinds{R"("text")", R"("image")", R"("audio")", R"("resource")",
                                                  R"("resource_link")"};
  return std::ranges::find(kinds, member_at(block, {"type"})) != kinds.end();
}

bool is_tool_result(std::string_view result) {
  const std::string_view content = member_at(result, {"content"});
  return content.starts_with('[') &&
         std::ranges::all_of(json::elements(content, "`content`"), is_content_block);
}

std::string progress_message(const json::Object& data) {
  return data.string("message").value_or(data.string("stage").value_or(""));
}

// A type keeps its icons in its `meta`, of which the rest is returned.
std::string lift_icons(json::Writer& tool, const std::string& meta) {
  constexpr std::string_view key = "dev.weir/icons";
  if (!member_at(meta, {key}).starts_with('[')) return meta;
  json::Writer rest;
  const json::Object whole{meta};
  for (const auto& [name, value] : whole.members()) {
    name == key ? tool.add("icons", json::Raw{value}) : rest.add(name, json::Raw{value});
  }
  return whole.members().size() == 1 ? "" : rest.finish();
}

}  // namespace

bool can_be_tool(const JobType& type) {
  const std::string_view wanted = member_at(type.input_schema, {"type"});
  return wanted.empty() || wanted.find(object_type) != std::string_view::npos;
}

std::string tool_json(const JobType& type, Revision revision) {
  const bool says_object = member_at(type.input_schema, {"type"}) == object_type;
  json::Writer tool;
  tool.add("name", type.name)
      .add_if("title", type.title)
      .add("description", type.description)
      .add("inputSchema",
           json::Raw{says_object ? type.input_schema : with_member(type.input_schema, {"type"}, object_type)})
      .add_if("annotations", json::Raw{type.annotations});
  if (is_modern(revision) || member_at(type.output_schema, {"type"}) == object_type)
    tool.add_if("outputSchema", json::Raw{type.output_schema});
  if (revision == Revision::november_2025)
    tool.add("execution", json::Writer{}.add("taskSupport", task_supports[type.task_support]));

  const std::string view = json::quote(std::string{view_prefix} + type.name);
  const std::string own = lift_icons(tool, type.meta);
  const std::string meta = type.view.empty() ? own : with_member(own, {"ui", "resourceUri"}, view);
  return tool.add_if("_meta", json::Raw{meta}).finish();
}

std::string text_block(std::string_view text) {
  return json::Writer{}.add("type", "text").add("text", text).finish();
}

Result tool_error(std::string_view text) {
  Result result;
  result.fields.add("content", json::Raw{'[' + text_block(text) + ']'}).add("isError", true);
  return result;
}

Result refusal(const Problem& problem) {
  Result result = tool_error(describe(problem));
  result.add_meta("dev.weir/problem", problem_json(problem));
  return result;
}

std::string tool_result(std::string_view result, Revision revision) {
  if (is_tool_result(result)) return std::string{result};
  json::Writer out;
  out.add("content", json::Raw{'[' + text_block(result) + ']'});
  // A legacy client takes nothing but an object here.
  if (is_modern(revision) || result.starts_with('{'))
    return out.add("structuredContent", json::Raw{result}).finish();
  return out.add("structuredContent", json::Writer{}.add("result", json::Raw{result})).finish();
}

std::string failure_message(std::string_view error) {
  for (const auto message : {member_at(error, {"message"}), member_at(error, {"rpc_error", "message"})}) {
    if (message.starts_with('"') && message.size() > 2) return json::unquote(message);
  }
  return "The job failed.";
}

RpcError passed_on(std::string_view error, Revision revision, std::string_view usual_message) {
  auto number = parse_number<std::int64_t>(member_at(error, {"code"})).value_or(code::internal_error);
  if (is_modern(revision) && number == code::legacy_unknown_resource) number = code::invalid_params;
  const std::string_view message = member_at(error, {"message"});
  return {number, message.starts_with('"') ? json::unquote(message) : std::string{usual_message},
          is_modern(revision) && number == code::missing_capability ? 400 : 200,
          std::string{member_at(error, {"data"})}};
}

Result as_task_result(Result result, const JobId& task) {
  result.add_meta(related_task_key, json::Writer{}.add("taskId", task).finish());
  return result;
}

std::string as_task_params(std::string_view params, const JobId& task) {
  return with_member(params, {"_meta", related_task_key, "taskId"}, json::quote(task));
}

std::string status_line(const Job& job) {
  std::string line{statuses[job.status]};
  if (job.status != Status::running || job.activity.progress.empty()) return line;
  const Progress progress = Progress::decode(job.activity.progress);
  const json::Object data{progress.data};
  if (const auto percent = progress_mark(data).percent) line += fmt::format(", {:.0f}%", *percent);
  if (const std::string message = progress_message(data); !message.empty()) line += ": " + message;
  return line;
}

std::string log_notification(LogLevel level, std::string_view type, std::string_view data) {
  json::Writer params;
  params.add("level", log_levels[level]);
  const std::string_view logger = member_at(data, {"logger"}), inner = member_at(data, {"data"});
  if (logger.starts_with('"') && !inner.empty() && json::Object{data}.members().size() == 2) {
    params.add("logger", json::Raw{logger}).add("data", json::Raw{inner});
  } else {
    params.add("logger", type).add("data", json::Raw{data});
  }
  return notification("notifications/message", params);
}

std::string RisingProgress::report(std::string_view data) {
  const json::Object progress{data};
  const auto done = progress.number("done"), percent = progress.number("percent");
  const auto total = progress.number("total");
  const bool counted = done && (total || !percent);
  total_ = counted ? total : percent ? std::optional{100.0} : std::nullopt;
  message_ = progress_message(progress);
  return notify(counted ? *done : percent.value_or(0));
}

std::string RisingProgress::notify(double value) {
  // Too little to show in a progress bar, and enough to survive any client's arithmetic.
  constexpr double least_rise = 1e-6;
  last_ = !last_ || value > *last_ ? value : *last_ + least_rise * std::max(1.0, std::abs(*last_) / 1e6);
  json::Writer params;
  params.add("progressToken", json::Raw{token_}).add("progress", *last_);
  if (total_ >= last_) params.add("total", *total_);
  return notification("notifications/progress", params.add_if("message", message_));
}

}  // namespace weir::mcp
