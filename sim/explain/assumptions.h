#pragma once

#include <string>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

// `Ray 2.54`, or `Ray 2.54, the nearest to 2.46 that is modelled`.
std::string ReleaseText(const Scenario& scenario);

// What a verdict on this scenario takes as given.
std::vector<std::string> AssumptionsOf(const Program& program);

}  // namespace pgsim::sim
