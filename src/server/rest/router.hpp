#pragma once

#include <functional>

#include "server/rest/call.hpp"

namespace weir::rest {

// Who may use a route, besides the admin key.
struct Access {
  bool open = false;  // Anybody: the route checks what it needs.
  bool app = false, worker = false, monitor = false;
  bool user = false;
  bool job_token = false;  // A user token for one job.

  [[nodiscard]] bool allows(const Principal& caller) const;
};

inline constexpr Access anybody{.open = true};
inline constexpr Access admins{};
inline constexpr Access apps{.app = true};
inline constexpr Access workers{.worker = true};
inline constexpr Access monitors{.monitor = true};
inline constexpr Access apps_and_monitors{.app = true, .monitor = true};
inline constexpr Access apps_and_users{.app = true, .user = true};
inline constexpr Access job_readers{.app = true, .worker = true, .user = true, .job_token = true};

// Has calls with a key logged, and kept in the store, with who made them.
struct Audit {
  // Programs do some things all day. A person's call is told from theirs by the header Weir-Actor.
  enum When { always, kept_if_by_person, only_by_person };

  std::string_view action;  // Empty for a route that is not audited.
  When when = always;
  bool is_slow = false;  // Its start is logged too, since the replica may not live to see its end.
};
constexpr Audit routine(std::string_view action) { return {action, Audit::kept_if_by_person}; }

struct Route {
  std::string method;
  std::string path;  // A {placeholder} stands for one segment.
  Access access;
  std::function<Task<>(Call&)> handle;
  Audit audit;
};

// Takes each request through CORS and authentication to its route.
class Router {
 public:
  explicit Router(Services& services);
  Router(const Router&) = delete;

  // Only before the server starts.
  void add(Route route);
  Task<> handle(net::Exchange& exchange) const;

 private:
  struct Entry : Route {
    std::vector<std::string> segments;
  };
  const Entry& find(Call& call) const;
  void answer_with(net::Exchange& exchange, const Problem& problem) const;
  Task<> list_routes(Call& call) const;

  Services& services_;
  std::vector<Entry> routes_;
};

}  // namespace weir::rest
