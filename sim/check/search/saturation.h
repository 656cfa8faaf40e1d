// A batch of equal index -1 actors fills the places of its group in any order, and only which places stay
// empty matters.
#pragma once

#include <optional>
#include <vector>

#include "sim/check/search/symmetry.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

struct Saturation {
  std::vector<int64_t> places;  // For each node, how many more copies it has room for.
  int64_t slack = 0;            // How many places will stay empty.
};

// Empty unless the event under way submits one of such a batch, and nothing else can happen meanwhile.
std::optional<Saturation> SaturationOf(const World& world, const Symmetry& symmetry);

}  // namespace pgsim::sim
