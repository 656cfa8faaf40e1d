// A RayService that is given as the cluster.
#pragma once

#include "absl/status/status.h"
#include "sim/input/scenarios/read_scenario.h"

namespace pgsim::sim {

// As UseCluster, and the cluster's Serve applications start before the scenario's steps.
absl::Status UseClusterWithService(ImportedCluster cluster, const ReadOptions& options, Scenario& scenario);

// Fails if Serve runs on a head whose variables give it another way to choose nodes.
absl::Status RefuseOtherServeScheduling(const Scenario& scenario);

}  // namespace pgsim::sim
