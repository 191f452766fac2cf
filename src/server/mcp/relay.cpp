#include "server/mcp/relay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/runtime/concurrency.hpp"
#include "protocol/mcp/eras.hpp"
#include "server/mcp/methods.hpp"
#include "server/mcp/resources.hpp"

namespace weir::mcp {
namespace {

// Every relayed method only reads, so a request that may have been lost is simply sent again.
constexpr Duration resend_interval = 1s;
constexpr Duration relayed_reply_wait = 5min, relayed_list_wait = 30s;
// For a worker that is between two replicas.
constexpr Duration reconnection_wait = 3s, reconnection_check = 100ms;
constexpr Duration relayed_answer_wait = 10min;
constexpr int max_question_rounds = 16;
constexpr std::string_view relayed_question_mark = "relay:";

using Bridges = std::vector<Bridge>;

Task<Bridges> bridges_with(Store& store, std::string_view part) {
  Bridges bridges = co_await list_bridges(store);
  std::erase_if(bridges, [&](const Bridge& bridge) { return !bridge.offers(part); });
  co_return bridges;
}

// The addresses of the bridge's workers: first those on this replica, then by how lately they were seen.
Task<std::vector<std::string>> lines_of(Request& request, const Bridge& bridge) {
  Store& store = request.jobs.store;
  std::vector<Document> members = co_await store.presence(lines_presence_set, std::nullopt, store.now());
  std::ranges::sort(members, std::greater{}, &Document::expires);
  std::vector<std::string> lines;
  for (const Document& member : members) {
    if (member.value != bridge.name) continue;
    lines.insert(request.endpoint.mailboxes.is_here(member.key) ? lines.begin() : lines.end(), member.key);
  }
  co_return lines;
}

json::Writer letter_for(const Request& request, std::string_view method, std::string_view params) {
  return json::Writer{}
      .add("method", method)
      .add("params", json::Raw{json::one_line(params)})
      .add("user", request.user().name)
      .add("tenant", request.user().tenant)
      .add("client", request.client_json());
}

RpcError unreachable_bridge(const Bridge& bridge, std::string_view cause) {
  return RpcError{refuse({.status = 503,
                          .code = "bridge_unavailable",
                          .detail = fmt::format("the MCP server {} {}", bridge.server, cause),
                          .hint = "Try again in a little while.",
                          .retry_after = 2s})};
}

// The upstream's result. Throws its error, or one that says why there is neither.
Task<std::string> ask_bridge(Request& request, const Bridge& bridge, std::string method, std::string params,
                             Duration worker_wait = reconnection_wait) {
  Signal signal;
  Mailboxes::Box box{request.endpoint.mailboxes, signal};
  const std::string letter = letter_for(request, method, params).add("reply_to", box.address).finish();
  const bool may_be_slow = method == "resources/read" || method == "prompts/get";
  const Instant deadline = steady_now() + (may_be_slow ? relayed_reply_wait : relayed_list_wait);
  Instant worker_due = steady_now() + worker_wait;
  while (steady_now() < deadline && !request.channel.closed()) {
    const auto lines = co_await lines_of(request, bridge);
    if (lines.empty() && steady_now() >= worker_due)
      throw unreachable_bridge(bridge, "has no worker running");
    if (!lines.empty()) {
      co_await request.endpoint.mailboxes.send(lines.front(), letter);
      worker_due = steady_now() + resend_interval + reconnection_wait;
    }
    co_await signal.wait_for(lines.empty() ? reconnection_check : resend_interval);
    if (const auto reply = co_await box.take()) {
      if (const auto result = member_at(*reply, {"result"}); !result.empty()) co_return std::string{result};
      throw rpc_error_for(request.revision, member_at(*reply, {"error"}));
    }
  }
  throw unreachable_bridge(bridge, "did not answer in time");
}

bool asks_for_input(std::string_view result) {
  return member_at(result, {"resultType"}) == R"("input_required")";
}

// A legacy client is asked on the request's stream, and may answer at any replica.
Task<std::string> ask_legacy_client(Request& request, std::string_view question) {
  const std::string_view method = member_at(question, {"method"}), params = member_at(question, {"params"});
  if (!request.channel.streams() || !method.starts_with('"'))
    throw RpcError{code::internal_error, "the MCP server has a question that this client cannot be asked"};
  Signal signal;
  Mailboxes::Box box{request.endpoint.mailboxes, signal};
  const ChannelWatch watch{request.channel, signal};
  const std::string id = std::string{relayed_question_mark} + box.address;
  const std::string asked = method == R"("elicitation/create")"
                                ? elicitation_for(request.revision, params, id)
                                : std::string{params.empty() ? "{}" : params};
  co_await request.channel.send({{server_request(id, json::unquote(method), asked)}});
  for (const Instant deadline = steady_now() + relayed_answer_wait;
       steady_now() < deadline && !request.channel.closed();) {
    const bool was_woken = co_await signal.wait_for(request.settings->streams.keepalive);
    if (!was_woken || request.channel.blocked()) co_await request.channel.send({});
    if (const auto answer = co_await box.take()) {
      if (const auto result = member_at(*answer, {"result"}); !result.empty())
        co_return elicitation_response(params, result);
      break;
    }
  }
  throw RpcError{code::internal_error, "the client did not answer the MCP server's question"};
}

Task<Result> relay_request(Request& request, const Bridge& bridge) {
  json::Writer given;
  for (const auto& [name, value] : request.params.members()) given.add(name, json::Raw{value});
  std::string params = given.finish();
  std::string result = co_await ask_bridge(request, bridge, request.method, params);
  for (int round = 0; !request.modern() && asks_for_input(result); ++round) {
    if (round == max_question_rounds)
      throw RpcError{code::internal_error, "the MCP server's questions have no end"};
    const std::string_view asked = member_at(result, {"inputRequests"}),
                           state = member_at(result, {"requestState"});
    const json::Object questions{asked.empty() ? "{}" : asked};
    json::Writer answers;
    for (const auto& [key, question] : questions.members())
      answers.add(key, json::Raw{co_await ask_legacy_client(request, question)});
    std::string again = with_member(params, {"inputResponses"}, answers.finish());
    if (!state.empty()) again = with_member(again, {"requestState"}, state);
    result = co_await ask_bridge(request, bridge, request.method, std::move(again));
  }

  // How long a result may be kept, and by whom, is for Weir to say: it may differ from user to user.
  json::Writer kept;
  const json::Object whole{result};
  for (const auto& [name, value] : whole.members()) {
    if (name != "ttlMs" && name != "cacheScope") kept.add(name, json::Raw{value});
  }
  Result relayed = Result::from(kept.finish());
  if (asks_for_input(result)) relayed.type = "input_required";
  co_return relayed;
}

// The result of the first bridge that has one. Otherwise an outage says more than "not found" does.
Task<Result> relay_to_first(Request& request, Bridges bridges) {
  const auto permit = request.permit_from(request.endpoint.relayed);
  if (bridges.size() > 1) {  // One that has stopped is waited for, which must not delay the others.
    Store& store = request.jobs.store;
    const auto lines = co_await store.presence(lines_presence_set, std::nullopt, store.now());
    std::ranges::sort(bridges, {}, [&](const Bridge& bridge) {
      return std::pair{std::ranges::count(lines, bridge.name, &Document::value) == 0,
                       std::string_view{bridge.name}};
    });
  }
  std::optional<RpcError> failure;
  for (const Bridge& bridge : bridges) {
    try {
      co_return co_await relay_request(request, bridge);
    } catch (const RpcError& error) {
      if (!failure || error.code > 0) failure = error;
    }
  }
  throw RpcError{failure.value()};
}

// Each bridge's list. One server that is down has none, and does not hide what the others have.
Task<std::vector<std::optional<std::vector<std::string>>>> lists_of(Request& request, const Bridges& bridges,
                                                                    std::string method,
                                                                    std::string_view member) {
  std::vector<std::optional<std::vector<std::string>>> lists;
  if (bridges.empty()) co_return lists;
  const auto permit = request.permit_from(request.endpoint.relayed);
  std::vector<Task<std::string>> asking;
  asking.reserve(bridges.size());
  for (const Bridge& bridge : bridges) asking.push_back(ask_bridge(request, bridge, method, "{}", 0s));
  for (Outcome<std::string>& outcome : co_await settle(std::move(asking))) {
    try {
      const std::string result = outcome.take();
      const auto items = elements_of(member_at(result, {member}));
      lists.emplace_back(std::in_place, items.begin(), items.end());
    } catch (const RpcError& error) {
      // The stored types stand in for a list of tools, and Weir has a resource template of its own.
      const bool is_servers_error = error.code < 0 && error.code != code::unknown_method;
      if (bridges.size() == 1 && is_servers_error && member != "tools") throw;
      lists.emplace_back();
    }
  }
  co_return lists;
}

Task<std::vector<std::string>> gather(Request& request, std::string_view part, std::string_view member) {
  const Bridges bridges = co_await bridges_with(request.jobs.store, part);
  std::vector<std::string> items;
  std::set<std::string> seen;  // Two bridges may wrap one server, each for some of its tools.
  for (const auto& list : co_await lists_of(request, bridges, request.method, member)) {
    if (!list) continue;
    for (const std::string& item : *list) {
      if (seen.insert(item).second) items.push_back(item);
    }
  }
  co_return items;
}

Task<Bridges> bridges_for_prompt(Store& store, const std::string& name) {
  const Bridges all = co_await bridges_with(store, "prompts");
  Bridges likely;
  for (const Bridge& bridge : all) {
    if (std::ranges::find(bridge.prompts, name) != bridge.prompts.end()) co_return Bridges{bridge};
    if (name.starts_with(bridge.prefix)) likely.push_back(bridge);  // It may have it for this user alone.
  }
  if (likely.empty()) throw invalid(fmt::format("there is no prompt `{:.128}`", name));
  co_return likely;
}

Task<Result> list_prompts(Request& request) {
  const auto prompts = co_await gather(request, "prompts", "prompts");
  co_return Result{json::Writer{}.add("prompts", json::Raw{json::array(prompts)})};
}

Task<Result> get_prompt(Request& request) {
  const std::string name = request.params.required_string("name");
  co_return co_await relay_to_first(request, co_await bridges_for_prompt(request.jobs.store, name));
}

Task<Result> complete_argument(Request& request) {
  const auto reference = request.params.object("ref");
  if (!reference) throw request.params.wrong("ref", "an object");
  Bridges bridges;
  if (reference->string("type") == "ref/prompt") {
    bridges = co_await bridges_for_prompt(request.jobs.store, reference->required_string("name"));
  } else if (!reference->required_string("uri").starts_with(job_uri_prefix)) {
    bridges = co_await bridges_with(request.jobs.store, "resources");
  }
  std::erase_if(bridges, [](const Bridge& bridge) { return !bridge.offers("completions"); });
  if (bridges.empty()) co_return Result::from(R"({"completion":{"values":[]}})");
  co_return co_await relay_to_first(request, std::move(bridges));
}

}  // namespace

Task<std::vector<RelayedTools>> relayed_tools(Request& request) {
  Bridges bridges = co_await bridges_with(request.jobs.store, "tools");
  auto lists = co_await lists_of(request, bridges, "tools/list", "tools");
  std::vector<RelayedTools> found;
  for (std::size_t index = 0; index < lists.size(); ++index) {
    if (auto& list = lists[index]) found.push_back({std::move(bridges[index]), std::move(*list)});
  }
  co_return found;
}

Task<std::vector<std::string>> relayed_resources(Request& request, std::string_view member) {
  return gather(request, "resources", member);
}

Task<std::optional<Result>> relayed_read(Request& request) {
  Bridges bridges = co_await bridges_with(request.jobs.store, "resources");
  if (bridges.empty()) co_return std::nullopt;
  co_return co_await relay_to_first(request, std::move(bridges));
}

Task<> relay_subscriptions(Request& request, std::set<std::string, std::less<>> uris, Confirm confirm) {
  std::erase_if(uris, [](const std::string& uri) { return uri.starts_with(job_uri_prefix); });
  if (uris.empty()) co_return;
  constexpr const char* method = "resources/subscribe";
  const Bridges bridges = co_await bridges_with(request.jobs.store, "subscriptions");
  for (const Bridge& bridge : bridges) {
    // Every worker is told, since the call that changes a resource may run on any of them.
    const auto lines = co_await lines_of(request, bridge);
    std::string params;
    for (const std::string& uri : uris) {
      params = json::Writer{}.add("uri", uri).finish();
      for (const std::string& line : lines)
        co_await request.endpoint.mailboxes.send(line, letter_for(request, method, params).finish());
    }
    // A refusal is not passed on: the URI may be another server's, or the application's own.
    Outcome<std::string> last;
    if (confirm == Confirm::yes) co_await last.capture(ask_bridge(request, bridge, method, params, 0s));
  }
}

Task<std::string> with_relayed_instructions(Store& store, std::string_view own) {
  std::string text{own};
  try {
    for (const Bridge& bridge : co_await list_bridges(store)) {
      if (text.find(bridge.instructions) == std::string::npos)
        text.append("\n\n").append(bridge.instructions);
    }
  } catch (const Problem&) {
    co_return text;  // A client can connect while the store is down.
  }
  co_return text;
}

Task<bool> take_relayed_answer(Request& request, const MessageView& response) {
  const std::string id = response.id.starts_with('"') ? json::unquote(response.id) : "";
  if (!id.starts_with(relayed_question_mark)) co_return false;
  const std::string address = id.substr(relayed_question_mark.size());
  if (Mailboxes::is_address(address)) {
    co_await request.endpoint.mailboxes.send(
        address, json::Writer{}.add_if("result", json::Raw{json::one_line(response.result)}).finish());
  }
  co_return true;
}

void add_relayed_methods(Endpoint& endpoint) {
  endpoint.add({.name = "prompts/list", .handle = list_prompts, .cacheable = true});
  endpoint.add({.name = "prompts/get", .handle = get_prompt, .named_by = "name"});
  endpoint.add({.name = "completion/complete", .handle = complete_argument});
}

}  // namespace weir::mcp
