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
  add({"GET", "/v1/routes", admins, std::bind_front(&Router::list_routes, this)});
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
  co_await route.handle(call);
} catch (const Problem& problem) {
  services_.problems.count(problem);
  // The server would do the same with it, but throwing it on would double what a refusal costs.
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
  for (const Entry& route : routes_)
    routes.emplace_back().add("method", route.method).add("path", route.path);
  return call.reply(200, json::Writer{}.add("routes", routes).finish());
}

}  // namespace weir::rest
