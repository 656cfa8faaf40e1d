// The loss of one node at a moment that the chooser picks, for asking which losses a job survives.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

void ChooseLossMoment(const Context& context);
// Something that the step made is now on the node.
void NoteArrival(World& world, const Step* step, NodeId node);

// These return whether the node was lost.
bool LoseNodeIfDue(const Context& context, Exposure exposure);
bool LoseNodeAtEnd(const Context& context);

}  // namespace pgsim::sim
