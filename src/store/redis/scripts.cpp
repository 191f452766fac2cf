#include "store/redis/scripts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include "store/redis/lua.hpp"

namespace weir::redis {
namespace {

std::string_view shebang(Access access) {
  // In Redis 7.0.0 the first flag does not imply the second.
  if (access == Access::read) return "#!lua flags=no-writes,allow-oom";
  return access == Access::essential ? "#!lua flags=allow-oom" : "#!lua";
}

std::string sha1_hex(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

Script::Script(Access access, std::initializer_list<std::string_view> files)
    : access{access},
      source{fmt::format("{}\n{}{}", shebang(access), lua::common_lua, fmt::join(files, ""))},
      digest{sha1_hex(source)} {}

Command Script::with_calls(std::span<const ScriptCall* const> calls) const {
  std::size_t keys = 0, bytes = 0;
  for (const ScriptCall* call : calls) {
    keys += call->keys.words();
    bytes += call->keys.bytes() + call->arguments.bytes();
  }
  Command command{"EVALSHA", digest, keys};
  command.reserve(command.bytes() + bytes);
  for (const ScriptCall* call : calls) command.append(call->keys);
  for (const ScriptCall* call : calls) command.append(call->arguments);
  return command;
}

Scripts::Scripts()
    : commit{lua::numbers_lua, lua::counter_lua, lua::job_lua,    lua::log_lua,
             lua::queue_lua,   lua::requeue_lua, lua::append_lua, lua::commit_lua},
      put{lua::field_lua, lua::put_lua},
      add{lua::add_lua},
      announce{Access::write, {lua::log_lua, lua::announce_lua}},
      read_user{Access::read, {lua::page_lua, lua::read_user_lua}},
      read_job{Access::read, {lua::job_lua, lua::page_lua, lua::read_job_lua}},
      front{Access::read, {lua::queue_lua, lua::front_lua, lua::gathered_lua}},
      purge{Access::essential, {lua::job_lua, lua::purge_lua}},
      purge_announcements{Access::essential, {lua::purge_announcements_lua}},
      erase{Access::essential, {lua::field_lua, lua::erase_lua}},
      presence{Access::essential, {lua::field_lua, lua::presence_lua}},
      adjust{Access::essential, {lua::numbers_lua, lua::adjust_lua, lua::gathered_lua}},
      sweep{Access::essential, {lua::field_lua, lua::sweep_lua}},
      mark{Access::essential, {lua::mark_lua}},
      check{Access::essential, {lua::check_lua}},
      remember{Access::essential, {lua::remember_lua}},
      migrate{Access::essential, {lua::counter_lua, lua::queue_lua, lua::requeue_lua, lua::migrate_lua}},
      import{Access::write, {lua::job_lua, lua::queue_lua, lua::requeue_lua, lua::import_lua}} {}

std::vector<const Script*> Scripts::all() const {
  std::vector every{&announce, &read_user, &read_job, &front, &purge, &purge_announcements,
                    &erase,    &presence,  &adjust,   &sweep, &mark,  &check,
                    &remember};
  for (const WriteScript* pair : {&commit, &put, &add}) {
    every.insert(every.end(), {&pair->ordinary, &pair->essential});
  }
  return every;
}

const Scripts& scripts() {
  static const Scripts built;
  return built;
}

}  // namespace weir::redis
