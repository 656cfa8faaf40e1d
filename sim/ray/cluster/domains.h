// The sets of nodes that share a label's value, such as racks.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/ray/cluster/cluster.h"

namespace pgsim::sim {

// Usable nodes in ascending order, by value.
using Domains = std::map<std::string, std::vector<NodeId>>;

// Those that a group may use: the one that has its `placed` bundles, or all if it has none.
Domains DomainsFor(const Cluster& cluster, const std::string& label, std::span<const NodeId> placed);
Domains DomainsFor(const Topology& topology, std::span<const NodeId> usable, const std::string& label,
                   std::span<const NodeId> placed);

// The cluster as if only these nodes had joined.
Cluster Within(Cluster cluster, const std::vector<NodeId>& nodes);

}  // namespace pgsim::sim
