// From a node's own numbering of its devices to the ids that its machine has for them.
#pragma once

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// What the node's raylet started with.
Environment EnvironmentOfNode(const World& world, NodeId node);
// What the allocator left for the job.
Environment EnvironmentOfJob(const HostJob& job, const Vendor& vendor = *DefaultVendor());

// `indexes` are the node's own. Entries that its list repeats count once.
DeviceIds IdsOnNode(const World& world, NodeId node, ResourceId resource, std::span<const int> indexes);
// What the work holds, or last held.
DeviceIds DeviceIdsOf(const World& world, const Work& work, ResourceId resource);

}  // namespace pgsim::sim
