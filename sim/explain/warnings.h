#pragma once

#include <vector>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

// Traps in a run that starts, less those that the scenario waives.
std::vector<Warning> FindWarnings(const World& world);

}  // namespace pgsim::sim
