#include "store/redis/failure.hpp"

#include <fmt/format.h>

#include "store/store.hpp"

namespace weir::redis {

Failure Failure::of(const Reply& error) {
  const std::string_view code = error.error_code();
  const bool crowded = error.text.starts_with("ERR max number of clients");
  const bool lasting = code == "NOAUTH" || code == "WRONGPASS" || code == "NOPERM" || code == "DENIED" ||
                       (code == "ERR" && !crowded);
  return {"it answered " + error.text, lasting};
}

Failure Failure::at(std::string_view server) const { return {fmt::format("{}: {}", server, cause), lasting}; }

Unavailable::Unavailable(Failure failure)
    : Problem{store_problem("store_unavailable", "cannot use Redis: " + failure.cause)},
      failure{std::move(failure)} {}

Reply checked(Reply reply) {
  if (reply.is_error()) throw Unavailable{Failure::of(reply)};
  return reply;
}

}  // namespace weir::redis
