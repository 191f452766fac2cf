#include <algorithm>

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/runtime/world.hpp"
#include "rules/backoff.hpp"
#include "server/mcp/embedded.hpp"
#include "server/mcp/methods.hpp"
#include "server/streams/encoding.hpp"
#include "server/streams/notices.hpp"
#include "server/streams/page.hpp"
#include "server/streams/stream_life.hpp"

// The Events extension: what the REST API streams, with the same cursors.
namespace weir::mcp {
namespace {

constexpr std::string_view payload_schema =
    R"({"type":"object","properties":{"id":{"type":"string"},"type":{"type":"string"},)"
    R"("job":{"type":["string","null"]},"attempt":{"type":"integer"},"time":{"type":"string"},"data":{}},)"
    R"("required":["type","time","data"]})";
constexpr Duration quickest_heartbeat = 100ms, reading_retry = 1s;

Task<Result> list_event_sources(Request& /*request*/) {
  std::vector<std::string> sources;
  const std::string line = json::one_line(embedded::event_sources_json);
  for (const std::string_view source : json::elements(line, "event_sources.json"))
    sources.push_back(with_member(source, {"payloadSchema"}, payload_schema));
  co_return Result{json::Writer{}.add("events", json::Raw{json::array(sources)})};
}

Task<ReadSpec> read_spec(const Request& request, const std::string& name, ReadSpec::Stay stay) {
  ReadSpec spec{.user = request.user(), .for_user_token = request.by_user_token(), .stay = stay};
  const json::Object arguments =
      request.params.object("arguments").value_or(json::Object{"{}", "`arguments`"});
  if (const auto types = arguments.strings("types"))
    spec.filter = EventFilter::parse(fmt::to_string(fmt::join(*types, ",")));
  if (const auto text = request.params.string("cursor")) {
    spec.after = Cursor::parse(*text);
    if (!spec.after) throw request.params.wrong("cursor", "one that Weir gave");
  }
  if (name == "weir.user") co_return spec;
  if (name != "weir.job")
    throw RpcError{code::unknown_event_source, fmt::format("there is no event `{:.128}`", name)};

  spec.job = arguments.required_string("job");
  const auto job = co_await request.jobs.records.find(spec.job);
  if (!job || job->user != spec.user)
    throw RpcError{code::unknown_event_source, no_such_job(spec.job).detail};
  spec.after = spec.after.value_or(job->extent.head);
  co_return spec;
}

bool is_gap(const Delivered& each) { return each.event->head.type == EventType::gap; }

json::Writer occurrence(std::string_view name, const Delivered& delivered) {
  const Event& event = *delivered.event;
  // Only a lossless event has a cursor to itself, and clients drop an event whose id they have seen.
  const std::string id = kind_of(event.head.type).delivery == Delivery::lossless
                             ? delivered.id.text()
                             : to_base64url(sha256(event.json)).substr(0, 22);
  std::string data;
  append_json(data, delivered.id, event);
  return json::Writer{}
      .add("eventId", id)
      .add("name", name)
      .add("timestamp", event.head.time)
      .add("data", json::Raw{data});
}

Task<Result> poll_events(Request& request) {
  const std::string name = request.params.required_string("name");
  const auto limit = std::min<std::int64_t>(request.params.integer("maxEvents", 1).value_or(1000), 10'000);
  Reader reader{request.hub(), co_await read_spec(request, name, ReadSpec::Stay::once)};
  co_await reader.open();
  const Deliveries page = co_await take_page(reader, static_cast<std::size_t>(limit));

  std::vector<json::Writer> events;
  for (const Delivered& each : page) {
    if (!is_gap(each)) events.push_back(occurrence(name, each));
  }
  const Duration poll = poll_interval(request.settings->streams, request.jobs.condition.level());
  co_return Result{json::Writer{}
                       .add("events", events)
                       .add("cursor", reader.position().text())
                       .add("truncated", std::ranges::any_of(page, is_gap))
                       .add("hasMore", reader.behind())
                       .add("nextPollMs", to_ms(poll))};
}

Task<Streams::Ticket> admit_event_stream(const Request& request) try {
  std::optional<StreamSlots::Owner> owner;
  if (request.peer.caller.role != Role::admin)
    owner = {request.user(), request.peer.caller.session, request.peer.address};
  co_return co_await request.endpoint.services.streams.admit(std::move(owner));
} catch (const Problem& problem) {
  if (problem.status != 429) throw;
  throw RpcError{code::quota_reached, describe(problem), 200, problem_json(problem)};
}

class EventStream {
 public:
  EventStream(Request& request, std::string name, ReadSpec spec)
      : request_{request}, name_{std::move(name)}, reader_{request.hub(), std::move(spec)} {
    const std::int64_t usual = to_ms(settings_.keepalive);
    const std::int64_t asked = request.params.integer("heartbeatMs", 1).value_or(usual);
    settings_.keepalive =
        std::chrono::milliseconds{std::min(std::max(asked, to_ms(quickest_heartbeat)), usual)};
  }

  // It stays open after a job's last event, since a client takes any end as a reason to reconnect.
  Task<> run() {
    StreamLife life{settings_, request_.token_expiry(), steady_now()};
    const ChannelWatch watch{request_.channel, reader_.signal()};
    co_await reader_.open();
    const Cursor start = reader_.position();
    Deliveries events = co_await reader_.next();
    Frames frames;
    if (events.empty() || !is_gap(events.front())) frames.push_back(active(start, false));

    while (!request_.channel.closed()) {
      for (const Delivered& each : std::exchange(events, {})) frames.push_back(frame_of(each));
      if (frames.empty() && (request_.channel.blocked() || life.needs_keepalive(steady_now())))
        frames.push_back({request_.tagged("notifications/events/heartbeat", at(reader_.position()))});
      if (!frames.empty()) {
        life.wrote(steady_now());
        co_await request_.channel.send(std::exchange(frames, {}));
      }
      if (life.verdict(request_.jobs.condition, steady_now())) break;
      events = co_await next(life.next_check());
    }
  }

 private:
  Task<Deliveries> next(Instant deadline) try {
    if (store_down_) deadline = std::min(deadline, steady_now() + jittered(reading_retry, random_fraction()));
    if (std::exchange(store_down_, false) || reader_.done()) {
      co_await reader_.signal().wait_until(deadline);
    } else {
      co_await reader_.wait_until(deadline);
    }
    co_return co_await reader_.next();
  } catch (const Problem&) {
    store_down_ = true;
    co_return Deliveries{};
  }

  static json::Writer at(Cursor cursor) { return json::Writer{}.add("cursor", cursor.text()); }

  [[nodiscard]] Frame active(Cursor cursor, bool truncated) const {
    return {request_.tagged(
        "notifications/events/active",
        at(cursor).add("truncated", truncated).add("heartbeatMs", to_ms(settings_.keepalive)))};
  }

  [[nodiscard]] Frame frame_of(const Delivered& each) const {
    if (is_gap(each)) return active(each.id, true);
    return {
        request_.tagged("notifications/events/event", occurrence(name_, each).add("cursor", each.id.text()))};
  }

  Request& request_;
  std::string name_;
  Reader reader_;
  StreamSettings settings_ = request_.settings->streams;
  bool store_down_ = false;
};

Task<Result> stream_events(Request& request) {
  std::string name = request.params.required_string("name");
  ReadSpec spec = co_await read_spec(request, name, ReadSpec::Stay::lasting);
  const auto ticket = co_await admit_event_stream(request);
  EventStream stream{request, std::move(name), std::move(spec)};
  co_await stream.run();
  co_return request.end_of_subscription();
}

}  // namespace

void add_event_methods(Endpoint& endpoint) {
  endpoint.add({.name = "events/list", .handle = list_event_sources, .eras = Eras::modern});
  endpoint.add({.name = "events/poll", .handle = poll_events, .eras = Eras::modern, .named_by = "name"});
  endpoint.add({.name = "events/stream", .handle = stream_events, .eras = Eras::modern, .named_by = "name"});
}

}  // namespace weir::mcp
