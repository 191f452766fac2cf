#include "server/rest/router.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/metrics/problem_counts.hpp"
#include "server/rest/cors.hpp"

namespace weir::rest {
namespace {

bool is_placeholder(std::string_view segment) { return segment.starts_with('{'); }

bool fits(const std::vector<std::string>& pattern, const std::vector<std::string>& path) {
  return std::ranges::equal(pattern, path, [](const std::string& wanted, const std::string& found) {
    return is_placeholder(wanted) ? !found.empty() : wanted == found;
  });
}

bool is_audited(const Audit& audit, const Call& call) {
  if (audit.action.empty() || call.by_user_token()) return false;
  return audit.when != Audit::only_by_person || call.header("Weir-Actor");
}

Task<> handle_and_audit(const Route& route, Call& call) {
  AuditEntry entry{.action = std::string{route.audit.action},
                   .target = std::string{call.name},
                   .by = call.actor(),
                   .is_routine = route.audit.when != Audit::always};
  if (route.audit.is_slow) log_action(entry, "action begun");
  try {
    co_await route.handle(call);
  } catch (const Problem& problem) {
    entry.refusal = problem.code;
    log_action(entry);
    throw;
  }
  if (std::string details = call.audit_details.finish(); details != "{}") entry.details = std::move(details);
  log_action(entry);
  if (!entry.is_routine || !entry.by.name.empty()) co_await keep_action(call.jobs.store, std::move(entry));
}

}  // namespace

bool Access::allows(const Principal& caller) const {
  switch (caller.role) {
    case Role::admin: return true;
    case Role::app: return app;
    case Role::worker: return worker;
    case Role::monitor: return monitor;
    case Role::user: return caller.job.empty() ? user : job_token;
  }
  return false;
}

Router::Router(Services& services) : services_{services} {
  add({"GET",
       "/v1/routes",
       {.app = true, .worker = true, .monitor = true},
       std::bind_front(&Router::list_routes, this)});
}

void Router::add(Route route) {
  Entry& entry = routes_.emplace_back(Entry{std::move(route)});
  for (auto rest = std::string_view{entry.path}.substr(1); !rest.empty();) {
    entry.segments.emplace_back(take_until(rest, '/'));
  }
}

Task<> Router::handle(net::Exchange& exchange) const try {
  Call call{services_, exchange, services_.jobs.settings.get()};
  const bool origin_listed = add_cors_headers(exchange, call.settings->cors);
  if (exchange.request().method == "OPTIONS") {
    answer_preflight(exchange, origin_listed);
    co_return;
  }

  const Entry& route = find(call);
  if (!route.access.open) {
    co_await call.authenticate();
    // An MCP Apps view lives on an origin of its host's choosing, and holds a token that only reads one job.
    if (!origin_listed && !call.caller.job.empty()) allow_any_origin(exchange);
    if (!route.access.allows(call.caller)) {
      const std::string who = !call.by_user_token()     ? fmt::format("the {} key", roles[call.caller.role])
                              : call.caller.job.empty() ? "a user token"
                                                        : "a token for one job";
      throw forbidden(fmt::format("{} may not {} {}", who, route.method, route.path));
    }
  }
  Task<> handling = is_audited(route.audit, call) ? handle_and_audit(route, call) : route.handle(call);
  if (const auto problem = co_await ProblemOf{std::move(handling)}) answer_with(exchange, *problem);
} catch (const Problem& problem) {
  answer_with(exchange, problem);
}

// The server would do the same with it, but throwing it on would double what a refusal costs.
void Router::answer_with(net::Exchange& exchange, const Problem& problem) const {
  services_.problems.count(problem);
  if (!exchange.is_answered()) exchange.respond(net::problem_response(problem));
}

const Router::Entry& Router::find(Call& call) const {
  const net::Request& request = call.exchange.request();
  std::vector<std::string_view> other_methods;
  for (const Entry& route : routes_) {
    if (!fits(route.segments, request.path)) continue;
    // HEAD serves probes and pages. On other routes it would wait or stream for nothing.
    if (route.method != request.method &&
        !(request.method == "HEAD" && route.method == "GET" && route.access.open)) {
      other_methods.emplace_back(route.method);
      continue;
    }
    const auto placeholder = std::ranges::find_if(route.segments, is_placeholder);
    if (placeholder != route.segments.end())
      call.name = request.path.at(placeholder - route.segments.begin());
    return route;
  }

  if (other_methods.empty())
    throw Problem{404, "unknown_route", "there is no such route; /openapi.json lists them"};
  const std::string allowed = fmt::to_string(fmt::join(other_methods, ", "));
  call.exchange.add_header("Allow", allowed);
  throw Problem{405, "method_not_allowed", fmt::format("this route takes {}", allowed)};
}

Task<> Router::list_routes(Call& call) const {
  std::vector<json::Writer> routes;
  for (const Entry& route : routes_) {
    if (route.access.open || route.access.allows(call.caller))
      routes.emplace_back().add("method", route.method).add("path", route.path);
  }
  return call.reply(200, json::Writer{}.add("role", roles[call.caller.role]).add("routes", routes).finish());
}

}  // namespace weir::rest
