// The Ray nodes that a Slurm script starts.
#pragma once

#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

absl::Status ReadSlurmScript(const std::string& file, const std::string& text, Import& import);

}  // namespace pgsim::sim
