#pragma once

#include <memory>

#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// Validates the scenario, once. An error names the place in the user's file.
absl::StatusOr<std::shared_ptr<const Program>> Compile(Scenario scenario);

}  // namespace pgsim::sim
