#pragma once

#include "clients/caller.hpp"

namespace weir::simulator {

// Works one job through the REST API, as a program with a queue of its own does. Unlike the worker loop it
// sees each acknowledgement, floods Weir with progress, and goes on reporting after its lease has run out.
// Without a lease it first claims the job by its id.
Task<> work_directly(Context& context, Caller& admin, std::string job, std::string lease);

}  // namespace weir::simulator
