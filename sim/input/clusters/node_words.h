// Nodes as `--nodes` describes them, such as `2x8gpu,96cpu`. docs/clusters.md has the syntax.
#pragma once

#include <string>
#include <vector>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Makes a group of each description.
absl::Status ReadNodeWords(const std::vector<std::string>& descriptions, Import& import);

}  // namespace pgsim::sim
