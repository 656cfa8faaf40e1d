#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/capacity/fit_problem.h"
#include "sim/engine/world.h"

namespace pgsim::sim {

struct ScenarioFit {
  std::vector<GroupId> groups;  // Those left at the end.
  FitProblem::Answer answer;
  std::optional<FitConflict> conflict;
  std::vector<GroupId> rejected;  // Ray raises at these, so no scheduler sees them.
};

// Could any scheduler place all the groups left at the end of this run on the nodes left at its end?
absl::StatusOr<ScenarioFit> FitAtEnd(const World& world, const fit::Budget& budget);

}  // namespace pgsim::sim
