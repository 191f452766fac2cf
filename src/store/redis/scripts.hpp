#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/redis/resp.hpp"
#include "store/remote/backlog.hpp"

namespace weir::redis {

using remote::Access;

// The part of a script's keys and arguments that belongs to one of the calls that share a run of it.
struct ScriptCall {
  Command keys, arguments;
};

// Files of lua/, joined, under the flags that tell Redis the same.
struct Script {
  Script(Access access, std::initializer_list<std::string_view> files);

  // The command that runs it; the caller adds the arguments.
  [[nodiscard]] Command with_keys(const auto&... keys) const {
    return Command{"EVALSHA", digest, sizeof...(keys), keys...};
  }
  // The command that runs it for all of these.
  [[nodiscard]] Command with_calls(std::span<const ScriptCall* const> calls) const;
  [[nodiscard]] Command load() const { return Command{"SCRIPT", "LOAD", source}; }

  Access access;
  std::string source, digest;
};

// Redis reads a script's flags from its text, so one that is sometimes essential exists twice.
struct WriteScript {
  WriteScript(std::initializer_list<std::string_view> files)
      : ordinary{Access::write, files}, essential{Access::essential, files} {}
  const Script& operator()(bool is_essential) const { return is_essential ? essential : ordinary; }

  Script ordinary, essential;
};

struct Scripts {
  Scripts();
  // All that a replica needs once it has started.
  [[nodiscard]] std::vector<const Script*> all() const;

  WriteScript commit, put, add;
  Script announce, read_user, read_job, front, purge, purge_announcements;
  Script erase, presence, adjust, sweep, mark, check, remember, migrate, import;
};

const Scripts& scripts();

}  // namespace weir::redis
