// Parents that hold nothing, and whose node therefore stops mattering once some of their children have
// theirs.
#pragma once

#include <map>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

// For each such parent, the children that might be placed by its node. The caller must see to it that no
// expectation looks at that node, and that nodes neither go nor idle out.
std::map<PlanId, std::vector<PlanId>> FindIdleParents(const Program& program);

}  // namespace pgsim::sim
