// The size of an elastic Train run, which follows the cluster.
#pragma once

#include "absl/status/status.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Gives each elastic group the bundles that it ends up with on the scenario's nodes.
absl::Status SizeElasticGroups(Scenario& scenario);

}  // namespace pgsim::sim
