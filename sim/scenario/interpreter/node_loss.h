// The loss of one node at a moment that the chooser picks, for asking which losses a job survives.
#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

void ChooseLossMoment(Driver& driver);
// Looks for something of the chosen step on the node.
void WatchForArrival(World& world, const Notice& notice);

// These return whether the node was lost.
bool LoseNodeIfDue(Driver& driver, Exposure exposure);
bool LoseNodeAtEnd(Driver& driver);

}  // namespace pgsim::sim
