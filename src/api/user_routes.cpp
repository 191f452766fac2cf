#include "api/routes.hpp"
#include "jobs/control.hpp"

namespace weir::api {
namespace {

Task<> mint_token(Call& call) {
  const json::Object body = co_await call.json_body();
  body.allow_only({"user", "tenant", "session", "job", "ttl_ms", "scope"});
  Principal holder{.user = call.user(body.string("user"), body.string("tenant")),
                   .session = body.string("session").value_or(""),
                   .job = body.string("job").value_or("")};
  check_name("session", holder.session);
  if (body.raw("job") && !partition_of_job(holder.job)) throw body.wrong("job", "a job's id");

  const std::string scope = body.string("scope").value_or("");
  for (std::string_view rest = trim(scope); !rest.empty(); rest = trim(rest))
    holder.scopes.emplace_back(take_until(rest, ' '));
  const Time now = wall_now();
  const auto ttl_ms = body.integer("ttl_ms", 1, to_ms(std::chrono::years{10}));
  holder.expires = now + (ttl_ms ? std::chrono::milliseconds{*ttl_ms} : call.settings->auth.token_ttl);
  co_await call.reply(200, json::Writer{}
                               .add("token", call.services.authenticator.mint(holder, now))
                               .add("expires_at", holder.expires)
                               .finish());
}

Task<> publish_event(Call& call) {
  const json::Object body = co_await call.json_body();
  body.allow_only({"type", "data", "tenant"});
  if (find_event_type(body.required_string("type")) != EventType::resource_updated) {
    throw body.wrong("type", "resource.updated");
  }
  const auto tenant = body.raw("tenant") ? body.string("tenant") : call.parameter("tenant");
  const User user = call.user(std::string{call.name}, tenant);
  co_await call.charge(user);
  co_await announce_resource(call.jobs, user, body.raw("data").value_or("{}"));
  co_await call.reply(200, "{}");
}

Task<> delete_user(Call& call) {
  co_await erase_user(call.jobs, call.user(std::string{call.name}, call.parameter("tenant")));
  call.exchange.respond({.status = 204});
}

}  // namespace

void add_user_routes(Router& router) {
  router.add({"POST", "/v1/tokens", apps, mint_token});
  router.add({"POST", "/v1/users/{user}/events", apps, publish_event});
  router.add({"DELETE", "/v1/users/{user}", apps, delete_user});
}

}  // namespace weir::api
