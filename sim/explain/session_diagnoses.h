// Diagnoses and fixes for a Python program's run.
#pragma once

#include <vector>

#include "sim/check/steering/guide.h"
#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

// For what waits, was given up or was lost. The result points into the session.
absl::StatusOr<Explanation> ExplainSession(const Session& session, const std::vector<Party>& stuck);

// Adds the fixes that the same things get in `recorded`, the scenario that the run amounts to.
absl::Status AddRecordedFixes(const Session& session, const Program& recorded, const CallKeys& keys,
                              Explanation& explanation);

}  // namespace pgsim::sim
