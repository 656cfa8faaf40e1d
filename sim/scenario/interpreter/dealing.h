// Work whose copies are dealt round the nodes, each tied to the node that it gets.
#pragma once

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Whether nodes of this type get any.
bool IsDealtTo(const Program& program, const WorkPlan& plan, TypeId type);

// kNone if no node takes part.
NodeId DealNode(const World& world, WorkId id, Chooser& chooser);

}  // namespace pgsim::sim
