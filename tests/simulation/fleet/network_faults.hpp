#pragma once

#include "harness/context.hpp"

namespace weir::simulator {

// Makes the network misbehave while the run is troubled, and watches how much a replica piles on a
// connection.
void disturb_network(Context& context);

}  // namespace weir::simulator
