// The actors and tasks of a live cluster.
#pragma once

#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Reads the `actors` and `tasks` of a snapshot. Its nodes and placement groups must have been read.
void ReadLiveWork(const Input& snapshot, Import& import);

// Adds a holder, named by the prefix and its node, for what is neither in the `resources_available` of these
// nodes nor held by a known group, actor or task.
void AddUnlistedHolders(const Input& nodes, const std::string& prefix, Import& import);

}  // namespace pgsim::sim
