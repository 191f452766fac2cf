#pragma once

#include <functional>

#include "server/rest/call.hpp"

// Many requests in one. They are served side by side, so the store takes them together, and each has its own
// answer.
namespace weir::rest {

// What a route replies: a status, and JSON on one line that may hold references.
struct Answer {
  int status = 200;
  std::string body;
};

Task<json::Object> read_bulk(Call& call);
// The elements of the body's member `name`. Throws unless they are at most a thousand objects. Errors call
// each by its place in the list, or else `called`.
std::vector<json::Object> items_in(const Limits& limits, const json::Object& body, std::string_view name,
                                   std::string_view called = {});

// One more item, which starts after the others. It is told how many of them were refused or are slow.
using LastItem = std::function<Task<Answer>(std::size_t unaccepted)>;

// Replies with `{"results": [{status, body}, …]}`. An item's Problem is its answer, and stops no other. A
// caller that accepts NDJSON gets a line `{index, status, body}` for each, and then a slow item holds up no
// other.
Task<> reply_in_bulk(Call& call, std::vector<Task<Answer>> items, LastItem last = {});

}  // namespace weir::rest
