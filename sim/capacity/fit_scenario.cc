#include "sim/capacity/fit_scenario.h"

#include "sim/analysis/ending.h"

namespace pgsim::sim {

absl::StatusOr<ScenarioFit> FitAtEnd(const World& world, const fit::Budget& budget) {
  ScenarioFit result;
  for (const LooseEnd& end : FindLooseEnds(world)) {
    if (end.group != kNone && world.groups[end.group].state == GroupState::kRejected)
      result.rejected.push_back(end.group);
  }
  FitProblem problem(Emptied(world.cluster));
  for (GroupId id = 0; id < std::ssize(world.groups); ++id) {
    if (world.groups[id].state != GroupState::kCreated && !IsWaiting(world.groups[id])) continue;
    result.groups.push_back(id);
    problem.AddGroup(world.GroupPlanOf(id).request);
  }
  if (!result.rejected.empty()) {
    result.answer.fits = false;
    return result;
  }
  PGSIM_ASSIGN_OR_RETURN(result.answer, problem.Solve(budget));
  if (result.answer.fits == false) {
    // The verdict is the answer; its explanation gets no more time than a typical verdict takes.
    constexpr fit::Budget kExplanation{.steps = 2'000'000, .solver_nodes = 0};
    PGSIM_ASSIGN_OR_RETURN(result.conflict, problem.FindConflict(kExplanation));
  }
  return result;
}

}  // namespace pgsim::sim
