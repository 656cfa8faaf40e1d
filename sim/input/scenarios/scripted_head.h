#pragma once

#include "absl/status/status.h"
#include "sim/input/jobs/job.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Gives the scenario's head what the job's script starts it with. Fails if the head is one of several equal
// nodes.
absl::Status UseScriptedHead(const OwnHead& own, Scenario& scenario);

}  // namespace pgsim::sim
