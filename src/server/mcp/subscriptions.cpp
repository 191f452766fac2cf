#include <algorithm>

#include <fmt/format.h>

#include "platform/runtime/world.hpp"
#include "rules/backoff.hpp"
#include "server/mcp/bridges.hpp"
#include "server/mcp/methods.hpp"
#include "server/mcp/relay.hpp"
#include "server/mcp/resources.hpp"
#include "server/mcp/tasks.hpp"
#include "server/streams/reader.hpp"
#include "server/streams/stream_life.hpp"

namespace weir::mcp {
namespace {

constexpr std::size_t max_subscriptions = 256, max_uri_bytes = 2048;
constexpr Duration listening_retry = 1s;
// However much a job reports, a subscriber is told of it no more often than this.
constexpr Duration update_spacing = 250ms;

using Names = std::set<std::string, std::less<>>;

struct Interests {
  bool tool_list = false, resource_list = false, prompt_list = false;
  Names resources, tasks;
};

void check_room(const Names& taken, std::string_view name) {
  if (name.size() > max_uri_bytes)
    throw invalid(fmt::format("a URI may have at most {} bytes", max_uri_bytes));
  if (taken.size() >= max_subscriptions && !taken.contains(name))
    throw invalid(fmt::format("a client may have at most {} subscriptions", max_subscriptions));
}

// The messages that belong to no request: changes of lists, of subscribed resources and of tasks.
class Subscriber {
 public:
  Subscriber(Request& request, Interests interests)
      : request_{request},
        interests_{std::move(interests)},
        life_{request.settings->streams, request.token_expiry(), steady_now()} {}

  // Returns when the client has gone, or should open a new stream.
  Task<> run(Frames opening) {
    const auto permit = request_.permit_from(request_.endpoint.listeners);
    const auto ticket = co_await request_.endpoint.services.streams.admit(std::nullopt);
    const ChannelWatch watch{request_.channel, reader_.signal()};
    BroadcastRouter::Subscription line{request_.endpoint.broadcast_routers.here(), reader_.signal(),
                                       broadcasts()};
    co_await reader_.open();
    // Only now that changes will be heard of.
    if (!request_.modern() && !co_await reload_session()) co_return;
    co_await request_.channel.send(std::move(opening));

    while (!request_.channel.closed() && !life_.verdict(request_.jobs.condition, steady_now())) {
      std::set<std::string> heard = line.take();
      notice_.merge(heard);
      if (!co_await catch_up()) co_return;
      if (!outbox_.empty() || request_.channel.blocked() || life_.needs_keepalive(steady_now())) {
        life_.wrote(steady_now());
        co_await request_.channel.send(std::exchange(outbox_, {}));
      }
      if (store_down_) {
        co_await reader_.signal().wait_for(jittered(listening_retry, random_fraction()));
      } else {
        const bool holding = !changed_jobs_.empty();
        co_await reader_.wait_until(
            std::min({life_.next_check(), next_renewal_, holding ? next_update_ : Instant::max()}));
      }
    }
  }

 private:
  [[nodiscard]] std::vector<std::string> broadcasts() const {
    std::vector<std::string> messages{std::string{Types::changed_message}};
    for (const std::string_view list : {tools_changed, prompts_changed, resources_changed})
      messages.insert(messages.end(), {std::string{list}, changed_for(request_.user(), list)});
    if (!request_.modern()) messages.push_back(request_.stored_session().changed_message());
    return messages;
  }

  bool take_change(std::string_view list) {
    return notice_.erase(std::string{list}) + notice_.erase(changed_for(request_.user(), list)) > 0;
  }

  // False if the session has ended.
  Task<bool> catch_up() try {
    const bool types_changed = notice_.erase(std::string{Types::changed_message}) > 0;
    if ((take_change(tools_changed) || types_changed) && interests_.tool_list)
      tell("notifications/tools/list_changed");
    if (take_change(prompts_changed) && interests_.prompt_list) tell("notifications/prompts/list_changed");
    const bool has_new_resources = take_change(resources_changed);
    if ((has_new_resources || types_changed) && interests_.resource_list)
      tell("notifications/resources/list_changed");
    if (has_new_resources) next_renewal_ = {};  // It may be that a worker has started.
    if (!notice_.empty() && !co_await reload_session()) co_return false;
    notice_.clear();
    if (steady_now() >= next_renewal_) {
      co_await relay_subscriptions(request_, interests_.resources, Confirm::no);
      next_renewal_ = steady_now() + subscription_renewal;
    }

    for (const Delivered& each : co_await reader_.next()) note(*each.event);
    if (!changed_jobs_.empty() && steady_now() >= next_update_) {
      for (; !changed_jobs_.empty(); changed_jobs_.erase(changed_jobs_.begin()))
        co_await tell_of_job(*changed_jobs_.begin());
      next_update_ = steady_now() + update_spacing;
    }
    store_down_ = false;
    co_return true;
  } catch (const Problem&) {
    store_down_ = true;
    co_return true;
  }

  Task<bool> reload_session() {
    SessionState state = co_await request_.stored_session().load();
    interests_.resources = std::move(state.subscriptions);
    co_return !state.ended;
  }

  void note(const Event& event) {
    if (event.head.type == EventType::resource_updated) {
      tell_of_resource(json::Object{event.data}.required_string("uri"));
    } else if (interests_.tasks.contains(event.job) || interests_.resources.contains(uri_of(event.job))) {
      changed_jobs_.emplace(event.job);
    }
  }

  Task<> tell_of_job(const JobId& id) {
    if (interests_.tasks.contains(id)) {
      if (auto job = co_await request_.jobs.records.find(id))
        tell("notifications/tasks", co_await detailed_task(request_, std::move(*job)));
    }
    tell_of_resource(uri_of(id));
  }

  void tell_of_resource(const std::string& uri) {
    if (interests_.resources.contains(uri))
      tell("notifications/resources/updated", json::Writer{}.add("uri", uri));
  }

  void tell(std::string_view method, json::Writer params = {}) {
    outbox_.push_back(
        {request_.modern() ? request_.tagged(method, std::move(params)) : notification(method, params)});
  }

  static std::string uri_of(std::string_view job) { return std::string{job_uri_prefix}.append(job); }

  // Logs and partial results are no part of a job as a resource or a task.
  static EventFilter changes() {
    using enum EventType;
    return EventFilter::only(
        {started, retrying, input_required, input, completed, failed, canceled, progress, resource_updated});
  }

  Request& request_;
  Interests interests_;
  StreamLife life_;
  Reader reader_{request_.hub(), {.user = request_.user(), .filter = changes()}};
  std::set<std::string> notice_;  // Broadcasts that have yet to be acted on.
  Names changed_jobs_;
  Frames outbox_;
  Instant next_update_, next_renewal_;
  bool store_down_ = false;
};

Names names_in(const json::Object& filter, std::string_view field) {
  Names names;
  for (std::string& name : filter.strings(field).value_or(std::vector<std::string>{})) {
    check_room(names, name);
    names.insert(std::move(name));
  }
  return names;
}

Task<Result> listen_to_subscriptions(Request& request) {
  const auto filter = request.params.object("notifications");
  if (!filter) throw request.params.wrong("notifications", "an object");
  Interests interests{filter->boolean("toolsListChanged").value_or(false),
                      filter->boolean("resourcesListChanged").value_or(false),
                      filter->boolean("promptsListChanged").value_or(false),
                      names_in(*filter, "resourceSubscriptions"), names_in(*filter, "taskIds")};
  if (!interests.tasks.empty() && !request.capabilities.has(Capability::tasks))
    throw missing(Capability::tasks);

  json::Writer accepted;
  if (interests.tool_list) accepted.add("toolsListChanged", true);
  if (interests.resource_list) accepted.add("resourcesListChanged", true);
  if (interests.prompt_list) accepted.add("promptsListChanged", true);
  for (const auto& [field, names] :
       {std::pair{"resourceSubscriptions", &interests.resources}, {"taskIds", &interests.tasks}}) {
    if (!names->empty()) accepted.add(field, std::vector<std::string>{names->begin(), names->end()});
  }
  Frames opening{{request.tagged("notifications/subscriptions/acknowledged",
                                 json::Writer{}.add("notifications", accepted))}};
  co_await relay_subscriptions(request, interests.resources, Confirm::yes);
  Subscriber subscriber{request, std::move(interests)};
  co_await subscriber.run(std::move(opening));
  co_return request.end_of_subscription();
}

// Any URI is taken: an application may announce changes to resources that Weir knows nothing of.
Task<Result> subscribe(Request& request) {
  std::string uri = request.params.required_string("uri");
  check_room(request.session_state.subscriptions, uri);
  co_await request.stored_session().subscribe(uri);
  co_await relay_subscriptions(request, {std::move(uri)}, Confirm::yes);
  co_return Result{};
}

Task<Result> unsubscribe(Request& request) {
  co_await request.stored_session().unsubscribe(request.params.required_string("uri"));
  co_return Result{};
}

}  // namespace

// An error would make the client give the stream up for good, where an empty one makes it try again.
Task<Result> listen_in_session(Request& request) try {
  Subscriber subscriber{request, {.tool_list = true, .resource_list = true, .prompt_list = true}};
  co_await subscriber.run({});
  co_return Result::none();
} catch (const Problem&) {
  co_return Result::none();
}

void add_subscription_methods(Endpoint& endpoint) {
  endpoint.add({.name = "subscriptions/listen", .handle = listen_to_subscriptions, .eras = Eras::modern});
  endpoint.add({.name = "resources/subscribe", .handle = subscribe, .eras = Eras::legacy});
  endpoint.add({.name = "resources/unsubscribe", .handle = unsubscribe, .eras = Eras::legacy});
}

}  // namespace weir::mcp
