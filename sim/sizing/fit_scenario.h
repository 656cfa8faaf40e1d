#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/interpreter/world.h"
#include "sim/sizing/fit_problem.h"

namespace pgsim::sim {

// A group, or the copies of one step's actor.
struct FitItem {
  Occupant occupant;
  std::string name;
  bool is_waiting = false;
};

struct ScenarioFit {
  // What must have a place at one time: all that stays, unless something that passes does not fit.
  std::vector<FitItem> items;
  FitProblem::Answer answer;
  std::optional<FitConflict> conflict;
  std::vector<std::string> rejected;     // Ray raises at these, so no scheduler sees them.
  std::vector<std::string> held_unseen;  // A live cluster has no room for these, whatever its dump shows.
};

// Could any scheduler place all that stays, and anything else that this run never started, on the nodes left
// at its end? All problems that this takes share the budget. Without a time limit, it gets a default one.
absl::StatusOr<ScenarioFit> FitAtEnd(const World& world, const fit::Budget& budget);

}  // namespace pgsim::sim
