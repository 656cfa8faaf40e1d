// The queues of waiting work, linked through the work itself.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Tasks keep the order of their tickets; actors go to the back.
void JoinQueue(World& world, WorkId work, NodeId node);
void LeaveQueue(World& world, WorkId work);

// The head of the line; kNone if nothing waits there.
WorkId HeadOf(const World& world, const LeaseKey& key);

// Calls `visit(key, line)` for the lines of one bundle index, on one node or on all.
template <typename AnyWorld, typename Visitor>
void ForEachQueue(AnyWorld& world, GroupId group, int32_t bundle, std::optional<NodeId> node,
                 const Visitor& visit) {
  for (auto line = world.leases.lower_bound({group, bundle, node.value_or(kNone), kNone});
       line != world.leases.end(); ++line) {
    const LeaseKey& key = line->first;
    if (key.group != group || key.bundle != bundle || (node && key.node != *node)) break;
    visit(key, line->second);
  }
}

}  // namespace pgsim::sim
