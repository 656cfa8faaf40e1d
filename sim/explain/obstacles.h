// What stands between one request and each node.
#pragma once

#include <string>
#include <vector>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

struct NodeRequest {
  Demand demand;
  std::vector<FilterId> filters;  // All must admit the node.
  NodeId only_node = kNone;
  int64_t most_each = INT64_MAX;  // How many the strategy lets one node take.
  bool on_empty_nodes = false;    // What is in use is beside the point.

  bool IsFeasibleOn(const Cluster& cluster, NodeId node) const;
};

// Fills in the obstacles, alike nodes together and the nearest first.
void ListObstacles(const World& world, const NodeRequest& request, Diagnosis& diagnosis);

// What the nodes that have the resource have left of it, and who holds the rest.
void ListWhatIsFree(const World& world, ResourceId resource, NodeId only_node, Diagnosis& diagnosis);

void ListGoneNodes(const World& world, const std::vector<NodeId>& gone, Diagnosis& diagnosis);

// If no usable node is feasible, makes the diagnosis kTargetGone or kNeverFits and returns true.
bool ExplainNoFeasibleNode(const World& world, const NodeRequest& request, Diagnosis& diagnosis);

// `free` is what each of the node's devices has left.
Obstacle DeviceObstacle(const World& world, NodeId node, const Need& need, std::span<const Amount> free);

// ` with zone=a`, or nothing.
std::string SelectorText(const Topology& topology, FilterId filter);
// `bundle 0`, `bundles 1-3`.
std::string BundlesNoun(const std::vector<int>& bundles);
std::string AmountText(const Topology& topology, ResourceId resource, Amount amount);
// `GPU 8 and CPU 24`.
std::string DemandText(const Topology& topology, const Demand& demand);

}  // namespace pgsim::sim
