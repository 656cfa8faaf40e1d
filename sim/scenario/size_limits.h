#pragma once

#include "absl/status/status.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Refuses a scenario beyond the limits by multiplying its counts, before any memory is spent on the copies.
// Compiling relies on it.
absl::Status CheckSizes(const Scenario& scenario);

}  // namespace pgsim::sim
