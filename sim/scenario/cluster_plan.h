// What the compiler works out about the cluster as a whole.
#pragma once

#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// How many more nodes of this entry the autoscaler could come to start. A maximum is often "no limit".
int SpareCount(const Scenario& scenario, const NodeSpec& node);
void ListPools(Program& program);

// Groups that are there from the start must fit where they are said to be.
absl::Status CheckStartingNodes(const Program& program);

// Refuses a loop on a cluster with a GPU whose id is no index, at which it would raise.
absl::Status CheckIdsForLoops(const Program& program);

// One for every GPU that could ever be there, and one that waits.
int32_t MostRequestsOfALoop(const Scenario& scenario, int64_t gpus);

}  // namespace pgsim::sim
