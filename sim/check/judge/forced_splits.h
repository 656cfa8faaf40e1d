// Whether a framework's blocks of ranks could have spanned fewer nodes.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// True if no layout is found, on the same nodes with nothing else on them, in which the blocks together span
// fewer nodes. `workers` all have a node, and are alike.
bool AreSplitsForced(const World& world, const std::vector<Subject>& workers, int block_size);

}  // namespace pgsim::sim
