// Finds an event whose timing cannot matter, so that a search may take it alone instead of trying every
// order.
#pragma once

#include <optional>

#include "sim/engine/world.h"
#include "sim/search/relevance.h"

namespace pgsim::sim {

// Its position on the agenda.
std::optional<size_t> FindIndependentEvent(const World& world, const Relevance& relevance);

}  // namespace pgsim::sim
