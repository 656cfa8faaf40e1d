#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// What `pgsim snapshot` writes: nodes, placement groups, actors and tasks.
absl::Status ReadSnapshot(const Input& snapshot, Import& import);

}  // namespace pgsim::sim
