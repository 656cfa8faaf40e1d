// Finds an event whose timing cannot matter, so that a search may take it alone instead of trying every
// order.
#pragma once

#include <optional>

#include "sim/check/search/symmetry.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Its position on the agenda.
std::optional<size_t> FindIndependentEvent(const World& world, const Symmetry& symmetry);

}  // namespace pgsim::sim
