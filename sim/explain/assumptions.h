#pragma once

#include <string>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

std::vector<const FrameworkStep*> StepsWithVersions(const Scenario& scenario);

// What is modelled, as in `Ray 2.54; vLLM 0.10.2`.
std::string ReleaseText(const Scenario& scenario);

// What a verdict on this scenario takes as given.
std::vector<std::string> AssumptionsOf(const Program& program);

}  // namespace pgsim::sim
