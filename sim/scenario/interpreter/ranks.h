#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Sorts a framework's workers into ranks. Returns false if some worker has never started.
bool AssignRanks(const Context& context, int32_t ranking);

}  // namespace pgsim::sim
