#include "sim/capacity/fit_problem.h"

#include <algorithm>

#include "sim/base/words.h"

namespace pgsim::sim {

FitProblem::FitProblem(const Cluster& cluster) : topology_(cluster.topology()) {
  for (ResourceId resource = 0; resource < topology_.resources.size(); ++resource) {
    problem_.resources.push_back(topology_.resources.is_device(resource) ? fit::ResourceKind::kPerDevice
                                                                         : fit::ResourceKind::kPooled);
  }
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    if (!cluster.IsUsable(node)) continue;
    nodes_.push_back(node);
    fit::Node& room = problem_.nodes.emplace_back();
    for (const Need& total : topology_.TypeOf(node).totals()) {
      const Amount free = cluster.Free(node, total.resource);
      if (topology_.resources.is_device(total.resource) && free != total.amount) {
        const std::span<const Amount> devices = cluster.FreeByDevice(node, total.resource);
        room.devices.push_back({total.resource, {devices.begin(), devices.end()}});
      } else {
        room.free.push_back({total.resource, std::max<Amount>(0, free)});
      }
    }
  }
}

int FitProblem::NodeSet(FilterId filter, const std::vector<NodeId>& excluded) {
  if (filter == kAnyNode && excluded.empty()) return fit::kAnyNode;
  const auto [entry, added] = node_sets_.try_emplace({filter, excluded}, node_sets_.size());
  if (!added) return entry->second;
  std::vector<int>& members = problem_.node_sets.emplace_back();
  for (int position = 0; position < std::ssize(nodes_); ++position) {
    const NodeId node = nodes_[position];
    if (topology_.Admits(filter, node) && !std::binary_search(excluded.begin(), excluded.end(), node))
      members.push_back(position);
  }
  return entry->second;
}

void FitProblem::AddGroup(const GroupRequest& request, const std::vector<NodeId>& placed) {
  const auto group = static_cast<int>(problem_.groups.size());
  const bool is_spread = request.strategy == Strategy::kStrictSpread;
  problem_.groups.push_back(is_spread                                   ? fit::Rule::kDistinctNodes
                            : request.strategy == Strategy::kStrictPack ? fit::Rule::kSameNode
                                                                        : fit::Rule::kAny);
  std::vector<NodeId>& nodes = placed_.emplace_back(placed);
  nodes.resize(request.size(), kNone);
  std::vector<NodeId> excluded = is_spread ? nodes : std::vector<NodeId>();
  std::erase(excluded, kNone);
  std::sort(excluded.begin(), excluded.end());
  std::vector<fit::Bundle> shapes;
  for (const BundleShape& shape : request.shapes) {
    fit::Bundle& bundle =
        shapes.emplace_back(fit::Bundle{.group = group, .node_set = NodeSet(shape.filter, excluded)});
    for (const Need& need : shape.demand) bundle.amounts.push_back({need.resource, need.amount});
  }
  for (int32_t index = 0; index < request.size(); ++index) {
    if (nodes[index] != kNone) continue;
    problem_.bundles.push_back(shapes[request.shape_of[index]]);
    bundle_indices_.push_back(index);
  }
}

absl::StatusOr<FitProblem::Answer> FitProblem::Solve(const fit::Budget& budget) const {
  PGSIM_ASSIGN_OR_RETURN(const fit::Answer solved, fit::Solve(problem_, budget));
  if (solved.verdict == fit::Verdict::kUndecided) return Answer();
  if (solved.verdict == fit::Verdict::kDoesNotFit) return Answer{false};
  Answer answer{true, placed_};
  for (size_t bundle = 0; bundle < problem_.bundles.size(); ++bundle) {
    answer.nodes[problem_.bundles[bundle].group][bundle_indices_[bundle]] =
        nodes_[solved.placement[bundle].node];
  }
  return answer;
}

std::string FitProblem::Describe(const fit::Limit& limit) const {
  switch (limit.kind) {
    case fit::Limit::Kind::kResource:
      return topology_.resources.name(limit.index);
    case fit::Limit::Kind::kDevices:
      return "the size of single " + topology_.resources.name(limit.index) + " devices";
    case fit::Limit::Kind::kRule:
      return problem_.groups[limit.index] == fit::Rule::kSameNode ? "STRICT_PACK" : "STRICT_SPREAD";
    case fit::Limit::Kind::kLabels:
      break;
  }
  return "the nodes that they may use";
}

absl::StatusOr<std::optional<FitConflict>> FitProblem::FindConflict(const fit::Budget& budget) const {
  PGSIM_ASSIGN_OR_RETURN(const std::optional<fit::Conflict> found, fit::FindConflict(problem_, budget));
  if (!found) return std::nullopt;
  FitConflict conflict{.is_smallest = found->minimality == fit::Minimality::kSmallest};
  for (const int bundle : found->bundles)
    conflict.bundles[problem_.bundles[bundle].group].push_back(bundle_indices_[bundle]);
  std::vector<std::string> limits;
  for (const fit::Limit& limit : found->limits) {
    const bool is_resource =
        limit.kind == fit::Limit::Kind::kResource || limit.kind == fit::Limit::Kind::kDevices;
    if (is_resource && conflict.resource.empty()) conflict.resource = topology_.resources.name(limit.index);
    if (std::find(limits.begin(), limits.end(), Describe(limit)) == limits.end())
      limits.push_back(Describe(limit));
  }
  conflict.limit = ListOf(limits);
  return conflict;
}

Cluster Emptied(const Cluster& cluster) {
  Cluster empty(cluster.topology());
  for (NodeId node = 0; node < cluster.node_count(); ++node) empty.SetState(node, cluster.state(node));
  return empty;
}

}  // namespace pgsim::sim
