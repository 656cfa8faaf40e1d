// Where a step stands among the steps that hold it.
#pragma once

#include <string>
#include <vector>

#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// From one of the scenario's own steps down to `step`; empty if the scenario does not hold it.
std::vector<const Step*> ChainTo(const Scenario& scenario, const Step* step);
// Null if no framework did.
const Step* FrameworkThatMade(const Scenario& scenario, const Step* step);
// The list that holds the step.
std::vector<Step>& ListWith(Scenario& scenario, const Step* step);
// Of a group, a piece of work or a framework; otherwise empty.
std::string NameOfStep(const Step& step);

}  // namespace pgsim::sim
