#pragma once

#include <string>

#include "sim/api/cases.h"
#include "sim/output/page/page_data.h"

namespace pgsim::sim {

// For a scenario, job or cluster that came through a pipe or from memory: a file that takes the `token`. Of
// job and cluster files it has only what bears on placement, since the rest may hold secrets.
SavedScenario SavedScenarioOf(const Case& source, const Scenario& scenario, const Options& options,
                              const std::string& token);

}  // namespace pgsim::sim
