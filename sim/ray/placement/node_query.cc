#include "sim/ray/placement/node_query.h"

namespace pgsim::sim {

NodeQuery QueryOf(const BundleShape& shape) {
  NodeQuery query{shape.demand};
  if (shape.filter != kAnyNode) query.filters.push_back(shape.filter);
  return query;
}

absl::InlinedVector<int32_t, 4> CountByShape(const GroupRequest& group, std::span<const NodeId> nodes) {
  absl::InlinedVector<int32_t, 4> counts(group.shapes.size());
  for (int32_t bundle = 0; bundle < group.size(); ++bundle)
    counts[group.shape_of[bundle]] += nodes.empty() || nodes[bundle] == kNone ? 1 : 0;
  return counts;
}

NodeQuery SumOfBundles(const GroupRequest& group, std::span<const NodeId> nodes) {
  const auto counts = CountByShape(group, nodes);
  NodeQuery sum;
  for (size_t shape = 0; shape < counts.size(); ++shape) {
    for (const Need& need : group.shapes[shape].demand) {
      const bool overflows = counts[shape] > INT64_MAX / need.amount;
      AddTo(sum.demand, {need.resource, overflows ? INT64_MAX : need.amount * counts[shape]});
    }
    if (group.shapes[shape].filter != kAnyNode) sum.filters.push_back(group.shapes[shape].filter);
  }
  std::sort(sum.filters.begin(), sum.filters.end());
  sum.filters.erase(std::unique(sum.filters.begin(), sum.filters.end()), sum.filters.end());
  return sum;
}

double ScoreOf(const Cluster& cluster, const NodeQuery& query, NodeId node, const Demand& taken) {
  if (!query.MayUse(cluster, node)) return kNoScore;
  double score = 0;
  for (const Need& need : query.demand) {
    const Amount free = cluster.Free(node, need.resource) - AmountIn(taken, need.resource);
    if (free < need.amount) return kNoScore;
    score += ScoreTerm(free, need.amount);
  }
  return score;
}

}  // namespace pgsim::sim
