#pragma once

#include "platform/runtime/concurrency.hpp"
#include "server/jobs/submit.hpp"

// The JSON of a submit, whether it comes over HTTP or from weir.submit().
namespace weir {

// Whom a back end acts for.
User named_user(const std::optional<std::string>& name, const std::optional<std::string>& tenant);

// Throws if the body has a field that no submit takes.
void check_submit_fields(const json::Object& body);
// All but the type, the user and the files. A delay counts from `now`.
Submission read_submission(const json::Object& body, const Limits& limits, Time now);

// Where jobs share a key, the order of their list decides which gets it or comes first. So those are stored
// one by one.
class KeyTurns {
 public:
  using Turn = std::vector<Semaphore::Permit>;

  Task<Turn> wait_for_turn(const json::Object& body);
  static bool has_any_key(const json::Object& body);

 private:
  std::map<std::pair<std::string_view, std::string>, Semaphore> turns_;
};

}  // namespace weir
