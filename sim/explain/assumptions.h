#pragma once

#include <string>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

inline constexpr const char* kRayVersion = "2.54";

// What a verdict on this scenario takes as given.
std::vector<std::string> AssumptionsOf(const Program& program);

}  // namespace pgsim::sim
