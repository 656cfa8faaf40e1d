// Bundles as users and frameworks write them.
#pragma once

#include <vector>

#include "sim/document/input.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Refuses what Ray accepts in a bundle only by accident.
Quantities ReadBundle(const Input& input);
// Fills in `bundles`, or `rejection` where Ray would raise at their form.
void ReadBundles(const Input& input, GroupStep& group);
std::vector<Labels> ReadSelectors(const Input& input);

Quantities WithoutZeros(Quantities quantities);
Quantities Sum(Quantities a, const Quantities& b);

}  // namespace pgsim::sim
