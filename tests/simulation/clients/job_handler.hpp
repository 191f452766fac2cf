#pragma once

#include "harness/context.hpp"
#include "worker/reporter.hpp"

namespace weir::simulator {

// A worker::Handler that does what the job's plan says, and tells the model of all that it does and sends.
Task<std::optional<worker::Event>> handle_job(Context& context, std::span<const std::int64_t> versions,
                                              worker::Reporter& reporter);

}  // namespace weir::simulator
