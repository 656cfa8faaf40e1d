// Where the policy would put a group's bundles, and what they then take from the nodes.
#pragma once

#include "sim/ray/core/state.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

// For the bundles that have no node. Changes nothing.
Placement PlaceByPolicy(const Core& core, GroupId group, Chooser& chooser);

// Reserves the unplaced bundles as placed, each node in ascending order of bundle. If some node's devices
// cannot hold its share, leaves everything as it was and returns the bundle refused.
int32_t ReserveBundles(Cluster& cluster, const GroupRequest& request, const Placement& placement,
                       std::vector<Bundle>& bundles);
void ReturnBundle(Cluster& cluster, const Bundle& bundle);

// Whether the group's unplaced bundles ask for more of something than all the nodes have free.
bool ExceedsAllFreeRoom(const Core& core, GroupId group);

// Counts a reserved bundle among what is on its node, or with -1 takes it off.
void CountBundle(Core& core, GroupId group, int32_t bundle, bool is_added);

}  // namespace pgsim::sim
