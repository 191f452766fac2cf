#include "server/rest/routes.hpp"
#include "server/schedules/schedules.hpp"

namespace weir::rest {
namespace {

Task<> put_schedule(Schedules& schedules, Call& call) {
  // The input lies two levels down.
  const std::string_view body =
      json::validate(co_await call.body(), "the body", call.settings->limits.json_depth + 2);
  KnownSchedule schedule = co_await schedules.put(parse_schedule(std::string{call.name}, body));
  co_await call.reply(200, co_await schedules.describe(std::move(schedule)));
}

Task<> get_schedule(Schedules& schedules, Call& call) {
  co_await call.reply(200, co_await schedules.describe(co_await schedules.get(std::string{call.name})));
}

Task<> list_schedules(Schedules& schedules, Call& call) {
  const std::string listed = json::array(co_await schedules.describe_all());
  co_await call.reply(200, json::Writer{}.add("schedules", json::Raw{listed}).finish());
}

Task<> delete_schedule(Schedules& schedules, Call& call) {
  co_await schedules.remove(std::string{call.name});
  call.exchange.respond({.status = 204});
}

Task<> set_schedule_paused(Schedules& schedules, bool paused, Call& call) {
  KnownSchedule schedule = co_await schedules.get(std::string{call.name});
  co_await schedules.set_paused(schedule, paused);
  co_await call.reply(200, co_await schedules.describe(std::move(schedule)));
}

Task<> run_schedule(Schedules& schedules, Call& call) {
  const KnownSchedule schedule = co_await schedules.get(std::string{call.name});
  const Submitted submitted =
      co_await schedules.run_now(schedule, std::string{call.header("Idempotency-Key").value_or("")});
  call.audit_details.add("job", submitted.job->id);
  co_await reply_to_submit(call, submitted);
}

}  // namespace

void add_schedule_routes(Router& router, Schedules& schedules) {
  const auto with = [&](auto handler, auto... rest) {
    return std::bind_front(handler, std::ref(schedules), rest...);
  };
  router.add({"PUT", "/v1/schedules/{name}", apps, with(put_schedule), routine("schedule.put")});
  router.add({"GET", "/v1/schedules/{name}", apps, with(get_schedule)});
  router.add({"DELETE", "/v1/schedules/{name}", apps, with(delete_schedule), routine("schedule.delete")});
  router.add(
      {"POST", "/v1/schedules/{name}/pause", apps, with(set_schedule_paused, true), {"schedule.pause"}});
  router.add(
      {"POST", "/v1/schedules/{name}/resume", apps, with(set_schedule_paused, false), {"schedule.resume"}});
  router.add({"POST", "/v1/schedules/{name}/run", apps, with(run_schedule), {"schedule.run"}});
  router.add({"GET", "/v1/schedules", apps, with(list_schedules)});
}

}  // namespace weir::rest
