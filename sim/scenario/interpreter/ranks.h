#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

// Sorts a framework's workers into ranks. Returns false if some worker has never started.
bool AssignRanks(Driver& driver, int32_t ranking);

}  // namespace pgsim::sim
