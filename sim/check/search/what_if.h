// Variants of a scenario that need no editing.
#pragma once

#include <vector>

#include "sim/base/deadline.h"
#include "sim/base/status.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// One variant for each node that the job could lose while its work is there; nodes that nothing tells apart
// share one. The head is left out, since a cluster ends with its head.
absl::StatusOr<std::vector<Scenario>> KillEachNode(Scenario scenario, const Deadline& deadline = {});

// The scenario's jobs, or else its steps as one job that waits for all it makes, submitted `copies` times at
// once. Each copy has the expectations that name its parts.
absl::StatusOr<Scenario> WithCopies(Scenario scenario, int copies, const Deadline& deadline = {});

}  // namespace pgsim::sim
