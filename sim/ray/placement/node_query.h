// One request against the nodes, and Ray's score for it.
#pragma once

#include <algorithm>
#include <span>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/cluster.h"

namespace pgsim::sim {

// Ray adds a score's terms in hash order, so scores this close may compare either way.
inline constexpr double kScoreTolerance = 1e-12;
inline constexpr double kNoScore = -1;

// The share of a resource that would stay free: the emptiest node scores highest.
inline double ScoreTerm(Amount free, Amount asked) { return ToDouble(free - asked) / ToDouble(free); }

// A bundle, or under STRICT_PACK the sum of them.
struct NodeQuery {
  Demand demand;
  absl::InlinedVector<FilterId, 2> filters;  // Ascending, and without kAnyNode.

  bool Admits(const Topology& topology, TypeId type) const {
    return std::all_of(filters.begin(), filters.end(),
                       [&](FilterId filter) { return topology.filters[filter].admits[type]; });
  }
  // Whether the node is usable and has the labels.
  bool MayUse(const Cluster& cluster, NodeId node) const {
    return cluster.IsUsable(node) &&
           (filters.empty() || Admits(cluster.topology(), cluster.topology().nodes[node].type));
  }
};

NodeQuery QueryOf(const BundleShape& shape);
// For those of the group's bundles that have no node in `nodes`, or for all if that is empty.
NodeQuery SumOfBundles(const GroupRequest& group, std::span<const NodeId> nodes);
// For each shape, the number of such bundles.
absl::InlinedVector<int32_t, 4> CountByShape(const GroupRequest& group, std::span<const NodeId> nodes);

// kNoScore if the node, less what is `taken`, has no room.
double ScoreOf(const Cluster& cluster, const NodeQuery& query, NodeId node, const Demand& taken = {});

}  // namespace pgsim::sim
