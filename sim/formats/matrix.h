#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/document/value.h"

namespace pgsim::sim {

// One document for each combination of a scenario's `matrix`, or just the one if it has none. Each has its
// own `name`, and no `matrix`.
absl::StatusOr<std::vector<Value>> ExpandMatrix(const std::string& file, Value document,
                                                const std::string& default_name);

}  // namespace pgsim::sim
