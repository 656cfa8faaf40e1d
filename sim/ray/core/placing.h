// Where the scenario's policy would put a group's bundles, and what they then take from the nodes.
#pragma once

#include "sim/scenario/interpreter/world.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

// For the bundles that have no node. Changes nothing.
Placement PlaceByPolicy(const World& world, GroupId group, Chooser& chooser);

// Reserves the unplaced bundles as placed, each node in ascending order of bundle. If some node's devices
// cannot hold its share, leaves everything as it was and returns the bundle refused.
int32_t ReserveBundles(Cluster& cluster, const GroupRequest& request, const Placement& placement,
                       std::vector<Bundle>& bundles);
void ReturnBundle(Cluster& cluster, const Bundle& bundle);

// Counts a reserved bundle among what is on its node, or with -1 takes it off.
void CountBundle(World& world, GroupId group, int32_t bundle, int32_t by);

}  // namespace pgsim::sim
