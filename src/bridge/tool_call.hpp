#pragma once

#include "bridge/pool.hpp"
#include "worker/reporter.hpp"

namespace weir::bridge {

// Runs the reporter's job as a call of the tool: a worker::Handler.
Task<std::optional<worker::Event>> call_tool(Pool& pool, WrappedTool tool, worker::Reporter& reporter);

}  // namespace weir::bridge
