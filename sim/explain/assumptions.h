#pragma once

#include <string>
#include <vector>

#include "sim/check/search/check.h"
#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

std::vector<const FrameworkStep*> StepsWithVersions(const Scenario& scenario);

// What is modelled, as in `Ray 2.54; vLLM 0.10.2`.
std::string ReleaseText(const Scenario& scenario);

// What a verdict on this scenario takes as given.
std::vector<std::string> AssumptionsOf(const Program& program);
// Those without which this verdict could be another. `explanation` is of the run that is shown.
std::vector<std::string> KeyAssumptionsOf(const Program& program, const CheckResult& result,
                                          const Explanation& explanation);

}  // namespace pgsim::sim
