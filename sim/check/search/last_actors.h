// The end of a scenario in which only equal actors are left to place.
#pragma once

#include "sim/check/search/symmetry.h"

namespace pgsim::sim {

// Whether no choice from here on can change the verdict. Each such actor takes one place of one node, and a
// queued one moves to any node that has a place. So they all start exactly if there are enough places once
// all that is being killed has gone, wherever and in whatever order they are sent.
bool IsVerdictFixed(const World& world, const Symmetry& symmetry);

}  // namespace pgsim::sim
