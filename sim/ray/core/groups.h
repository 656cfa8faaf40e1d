// The central queue of placement groups, and their all-or-nothing reservation.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Those that a live cluster already has.
void PlaceStartingGroups(const Context& context);
void CreateGroup(const Context& context, GroupId plan);
void AttemptGroup(const Context& context, GroupId group);
// Returns false if there was nothing to remove.
bool RemoveGroup(const Context& context, GroupId group);

// Sends each group with a bundle on the dead node back to the queue.
void LoseBundlesOn(const Context& context, NodeId node);
void WakeParkedGroups(World& world);

// Puts on the agenda the groups that may be tried next.
void ListAttempts(World& world);

}  // namespace pgsim::sim
