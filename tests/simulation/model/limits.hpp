#pragma once

#include "model/history.hpp"

namespace weir::model {

// Each checks the limits that the job's latest step could have passed.
void check_limits_of_submit(const History& history, const Rules& rules, const Job& job);
void check_limits_of_start(const History& history, const Rules& rules, const Job& job, Duration clock_doubt);

}  // namespace weir::model
