// The queues of waiting work, linked through the work itself.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Tasks keep the order of their tickets; actors go to the back.
void JoinLine(World& world, WorkId work, NodeId node);
void LeaveLine(World& world, WorkId work);

// The head of the line; kNone if nothing waits there.
WorkId HeadOf(const World& world, const LineKey& key);

// Calls `visit(key, line)` for the lines of one bundle index, on one node or on all.
template <typename AnyWorld, typename Visitor>
void ForEachLine(AnyWorld& world, GroupId group, int32_t bundle, std::optional<NodeId> node,
                 const Visitor& visit) {
  for (auto line = world.lines.lower_bound({group, bundle, node.value_or(kNone), kNone});
       line != world.lines.end(); ++line) {
    const LineKey& key = line->first;
    if (key.group != group || key.bundle != bundle || (node && key.node != *node)) break;
    visit(key, line->second);
  }
}

}  // namespace pgsim::sim
