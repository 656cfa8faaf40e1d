// The keys of Ray's schema for a launcher's file, which allows no others at the top or in a node type.
#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

void CheckLauncherKeys(const Input& config, Import& import);
void CheckNodeTypeKeys(const Input& type, Import& import);

}  // namespace pgsim::sim
