// The queues of waiting work, linked through the work itself.
#pragma once

#include <optional>

#include "sim/ray/core/state.h"

namespace pgsim::sim {

// Tasks keep the order of their tickets; actors go to the back.
void JoinQueue(Core& core, WorkId work, NodeId node);
void LeaveQueue(Core& core, WorkId work);

// The head of the queue; kNone if nothing waits there.
WorkId HeadOf(const Core& core, const LeaseKey& key);

// Calls `visit(key, queue)` for the queues of one bundle index, on one node or on all.
template <typename AnyCore, typename Visitor>
void ForEachQueue(AnyCore& core, GroupId group, int32_t bundle, std::optional<NodeId> node,
                  const Visitor& visit) {
  for (auto queue = core.leases.lower_bound({group, bundle, node.value_or(kNone), kNone});
       queue != core.leases.end(); ++queue) {
    const LeaseKey& key = queue->first;
    if (key.group != group || key.bundle != bundle || (node && key.node != *node)) break;
    visit(key, queue->second);
  }
}

}  // namespace pgsim::sim
