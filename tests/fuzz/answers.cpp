#include "answers.hpp"

#include <algorithm>

#include "checks.hpp"
#include "platform/base/json_edit.hpp"
#include "platform/net/redirect.hpp"
#include "rules/tool_result.hpp"
#include "rules/webhook_delivery.hpp"
#include "server/auth/key_set.hpp"

namespace weir::fuzz {
namespace {

void check_redirect(std::string_view location) try {
  static const net::Url from = net::Url::parse("https://weir.invalid/a/b?c").value();
  const net::Url to = net::redirect_target(from, location);
  require(to.scheme == "https" && to.user.empty() && to.password.empty(),
          "a redirect is as secure, and has no password");
  require((to.authority() + to.target()).find_first_of(std::string_view{" \r\n\0", 4}) == std::string::npos,
          "a redirect fits in a request's head");
} catch (const std::invalid_argument& error) {
  require(*error.what() != '\0', "a refusal says why");
}

}  // namespace

void http_answer(std::string_view input) {
  check_redirect(input);
  const Duration wait = read_retry_after(input, fixed_now);
  require(wait >= 0s && wait <= 24h, "a receiver can ask for a day at most");
}

void key_set(std::string_view input) {
  std::optional<jws::KeySet> keys;
  try {
    keys = jws::read_key_set(input);
  } catch (const std::exception& error) {
    return require(*error.what() != '\0', "a refusal says why");
  }
  require(std::ranges::count(keys->faults, "") == 0, "a key that is left out has its reason");
}

void json_edits(std::string_view input) {
  const auto valid = unless_refused([&] { return json::one_line(json::validate(input, "a value")); });
  if (!valid) return;
  require(!is_tool_result(*valid) || valid->starts_with('{'), "only an object is a tool's result");
  for (const std::string_view element : json::elements_of(*valid)) require_framable_json(element);
  const std::string edited = json::edited(*valid, {{"a", R"({"b":"new"})"}, {"content", ""}});
  require_framable_json(edited);
  require(json::text_at(edited, {"a", "b"}) == "new" && !json::Object{edited}.has("content"),
          "an edit takes effect");
}

}  // namespace weir::fuzz
