#pragma once

#include "clients/caller.hpp"

namespace weir::simulator {

// An MCP client of the revision 2025-11-25. It calls one tool after another in one session for as long as
// work comes, resumes each call that breaks, answers its questions, and waits after a hand-off.
Task<> call_tools(Context& context, Account& account);

}  // namespace weir::simulator
