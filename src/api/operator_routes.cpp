#include "admission/load_monitor.hpp"
#include "api/embedded.hpp"
#include "api/routes.hpp"
#include "fleet/store_health.hpp"

namespace weir::api {
namespace {

Task<> say_alive(Call& call) { return call.reply(200, R"({"status":"ok"})"); }

Task<> say_ready(const StoreHealth& health, Call& call) {
  const Phase phase = call.jobs.condition.phase();
  if (phase != Phase::serving)
    throw Problem{503, "not_ready", "this replica is " + std::string{phases[phase]}};
  if (!health.healthy()) throw Problem{503, "not_ready", "this replica cannot use its store"};
  return call.reply(200, R"({"status":"ready"})");
}

Task<> send_openapi(Call& call) { return call.reply(200, std::string{trim(openapi_json)}); }

Task<> pin_load(LoadMonitor& load, Call& call) {
  const json::Object body = co_await call.json_body();
  body.allow_only({"level"});
  const std::string name = body.required_string("level");
  const auto level = load_levels.find(name);
  if (!level && name != "auto") throw body.wrong("level", "auto, " + load_levels.choices());
  co_await load.pin(level);
  co_await call.reply(200, json::Writer{}
                               .add("level", load_levels[call.jobs.condition.level()])
                               .add("pinned", level.has_value())
                               .finish());
}

}  // namespace

void add_operator_routes(Router& router, const StoreHealth& health, LoadMonitor& load) {
  router.add({"GET", "/healthz", anybody, say_alive});
  router.add({"GET", "/readyz", anybody, std::bind_front(say_ready, std::cref(health))});
  router.add({"GET", "/openapi.json", anybody, send_openapi});
  router.add({"PUT", "/v1/load", admins, std::bind_front(pin_load, std::ref(load))});
}

}  // namespace weir::api
