// From a user's cluster files to the parts of a scenario.
#pragma once

#include "sim/input/clusters/cluster_file.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Sets the nodes and the autoscaler, and puts the cluster's own placement groups and entrypoint before the
// steps.
void UseCluster(const ImportedCluster& cluster, Scenario& scenario);

}  // namespace pgsim::sim
