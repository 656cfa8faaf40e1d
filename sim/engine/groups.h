// The central queue of placement groups, and their all-or-nothing reservation.
#pragma once

#include "sim/engine/context.h"
#include "sim/placement/bundle_policy.h"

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

AttemptRequest RequestFor(const World& world, GroupId group);

// Reserves the group's unplaced bundles on the given nodes, each node in ascending order of bundle. If some
// node's devices cannot hold its share, leaves everything as it was and returns the bundle refused.
int32_t ReserveBundles(Cluster& cluster, const GroupRequest& request, std::span<const NodeId> nodes,
                       std::vector<Bundle>& bundles);

}  // namespace pgsim::sim
