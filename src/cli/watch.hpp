#pragma once

#include "client/client.hpp"

namespace weir::cli {

// Shows the job until it ends, and gives the exit code that tells how. `job` is its JSON.
Task<int> watch(client::Client& client, std::string job, bool as_json);

}  // namespace weir::cli
