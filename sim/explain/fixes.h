#pragma once

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

// Gives the first few diagnoses the smallest change of each kind under which the scenario always passes.
absl::Status FindFixes(const RunResult& run, Explanation& explanation, const Deadline& deadline);

}  // namespace pgsim::sim
