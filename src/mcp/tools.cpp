#include <fmt/format.h>

#include "jobs/access.hpp"
#include "mcp/calls.hpp"
#include "mcp/hand_off.hpp"
#include "mcp/methods.hpp"
#include "mcp/own_tools.hpp"
#include "mcp/tasks.hpp"

namespace weir::mcp {
namespace {

bool is_offered(const JobType& type) { return can_be_tool(type) && find_own_tool(type.name) == nullptr; }

Task<Result> list_tools(Request& request) {
  std::vector<std::string> tools;
  for (const TypeRef& type : co_await request.jobs.types.list()) {
    if (may_submit(request.peer.caller, *type) && is_offered(*type))
      tools.push_back(tool_json(*type, request.revision));
  }
  tools.insert(tools.end(), own_tools_json().begin(), own_tools_json().end());
  Result result;
  result.fields.add("tools", json::Raw{json::array(tools)});
  co_return result;
}

Task<TypeRef> callable_type(const Request& request, const std::string& name) {
  TypeRef type = co_await request.jobs.types.find(name);
  const bool offered = type && is_offered(*type);
  if (offered && may_submit(request.peer.caller, *type)) co_return type;
  if (!offered || !type->is_public)
    throw RpcError{code::invalid_params, fmt::format("there is no tool `{:.128}`", name)};

  RpcError error{403, fmt::format("{} needs a token with the scope `{}`", name, type->scope), 403};
  error.scope = type->scope;
  throw RpcError{error};
}

Task<Result> call_type(Request& request, const std::string& name, std::string_view arguments) {
  co_await request.charge();
  const TypeRef type = co_await callable_type(request, name);
  if (request.modern() && request.peer.headers)
    check_mirrored_arguments(*request.peer.headers, type->input_schema, arguments);
  if (becomes_task(request, *type)) co_return co_await start_task(request, type, arguments);

  // The seat comes first, so that a refusal leaves no job behind.
  const bool waits = type->reply == Reply::when_done;
  const auto seat = waits ? request.seat_in(request.endpoint.calls) : WaitingRoom::Seat{};
  auto earlier = co_await continuation(request);
  Job job;
  if (earlier) {
    job = std::move(earlier->job);
  } else {
    job = co_await start_job(request, type, arguments, false);
  }
  if (!waits || job.deferred()) co_return co_await hand_off(request, job, !type->output_schema.empty());

  Bookmark bookmark = bookmark_for(request, Purpose::call, job);
  if (earlier) bookmark.told = earlier->told;
  co_return co_await follow(request, std::move(job), std::move(bookmark), type);
}

Task<Result> call_tool(Request& request) {
  const std::string name = request.params.required_string("name");
  const json::Object arguments =
      request.params.object("arguments").value_or(json::Object{"{}", "`arguments`"});
  (void)request.params.object("inputResponses");
  try {
    if (const OwnTool tool = find_own_tool(name)) co_return co_await tool(request, arguments);
    co_return co_await call_type(request, name, request.params.raw("arguments").value_or("{}"));
  } catch (const Problem& problem) {
    // A legacy client that asked for a task can read nothing but a task or an error.
    if (!request.modern() && request.params.raw("task")) throw;
    co_return refusal(problem);
  }
}

}  // namespace

void add_tool_methods(Endpoint& endpoint) {
  endpoint.add({.name = "tools/list", .handle = list_tools, .cacheable = true});
  // It is charged inside, where a refusal becomes a result.
  endpoint.add({.name = "tools/call", .handle = call_tool, .named_by = "name", .charged = false});
}

}  // namespace weir::mcp
