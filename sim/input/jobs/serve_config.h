// A Serve config, as `serve deploy` takes it. docs/serve-configs.md has the rules.
#pragma once

#include "sim/base/fields.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/jobs/job.h"

namespace pgsim::sim {

bool IsServeConfig(const Value& document);

// One `serve` step, since all its applications start side by side. `of_head` has the variables of Serve's
// controller. Faults go to the config's reading.
JobFile ReadServeConfig(const Input& config, const StartVariables& of_head);

}  // namespace pgsim::sim
