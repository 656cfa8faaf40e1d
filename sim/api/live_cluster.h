#pragma once

#include "absl/status/status.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Fails unless a live cluster's waiting actors and tasks also wait when it is played alone. Otherwise
// something that the cluster did not tell decides, and a verdict would be about another cluster.
absl::Status HoldToLiveCluster(const Scenario& scenario);

}  // namespace pgsim::sim
