#include "sim/ray/cluster/domains.h"

#include <algorithm>

namespace pgsim::sim {

Domains DomainsFor(const Cluster& cluster, const std::string& label, std::span<const NodeId> placed) {
  std::vector<NodeId> usable;
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    if (cluster.IsUsable(node)) usable.push_back(node);
  }
  return DomainsFor(cluster.topology(), usable, label, placed);
}

Domains DomainsFor(const Topology& topology, std::span<const NodeId> usable, const std::string& label,
                   std::span<const NodeId> placed) {
  const auto survivor = std::ranges::find_if(placed, [](NodeId node) { return node != kNone; });
  const std::string* assigned = survivor == placed.end() ? nullptr : topology.Label(*survivor, label);
  Domains domains;
  for (const NodeId node : usable) {
    const std::string* value = topology.Label(node, label);
    if (value != nullptr && !value->empty() && (assigned == nullptr || *value == *assigned))
      domains[*value].push_back(node);
  }
  return domains;
}

Cluster Within(Cluster cluster, const std::vector<NodeId>& nodes) {
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    if (!std::binary_search(nodes.begin(), nodes.end(), node)) cluster.SetState(node, NodeState::kNotJoined);
  }
  return cluster;
}

}  // namespace pgsim::sim
