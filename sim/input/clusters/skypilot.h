#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

bool IsSkyPilotTask(const Value& document);

// Makes the groups `head` and `worker`, of equal machines.
absl::Status ReadSkyPilotTask(const Input& task, Import& import);

}  // namespace pgsim::sim
