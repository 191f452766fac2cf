#pragma once

#include "store/commit.hpp"
#include "store/redis/keys.hpp"
#include "store/redis/scripts.hpp"

namespace weir::redis {

// A commit as commit.lua takes it, and what that answers.
ScriptCall encode_commit(const Keys& keys, const Commit& commit);
Committed decode_committed(const Commit& commit, const Reply& found, const Reply& outcome);

}  // namespace weir::redis
