// The work that a RayJob or a RayService itself puts on its cluster.
#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// `owner` is the Kubernetes object around the cluster.
void ReadOwnWorkload(const Input& owner, Import& import);

// `job` is the spec of a RayJob.
void ReadEntrypoint(const Input& job, Import& import);

}  // namespace pgsim::sim
