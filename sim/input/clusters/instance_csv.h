#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/clusters/instance_types.h"

namespace pgsim::sim {

using NamedInstanceTypes = std::vector<std::pair<std::string, InstanceType>>;

// A table of instance types, as a spreadsheet saves it.
absl::StatusOr<NamedInstanceTypes> ParseInstanceCsv(const std::string& file, std::string bytes);

}  // namespace pgsim::sim
