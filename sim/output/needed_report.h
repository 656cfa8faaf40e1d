// The choices that a failure needs, in words.
#pragma once

#include <string>
#include <vector>

#include "sim/explain/needed_choices.h"

namespace pgsim::sim {

// It has no line for the steps of host jobs, which their deeds tell better.
absl::StatusOr<std::vector<std::string>> DescribeNeeded(const Program& program, const NeededChoices& needed);

}  // namespace pgsim::sim
