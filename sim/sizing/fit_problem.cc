#include "sim/sizing/fit_problem.h"

#include <algorithm>

#include "sim/base/words.h"
#include "sim/ray/cluster/domains.h"

namespace pgsim::sim {
namespace {

// Each try is one problem for the solver.
constexpr int kMostDomainTries = 2000;

fit::Problem Confined(fit::Problem problem, int group, const std::vector<int>& domain) {
  std::map<int, int> narrowed;
  for (fit::BundleToPlace& bundle : problem.bundles) {
    if (bundle.group != group) continue;
    const auto [entry, is_new] = narrowed.try_emplace(bundle.node_set, problem.node_sets.size());
    if (is_new) {
      std::vector<int> nodes;
      std::ranges::set_intersection(
          bundle.node_set == fit::kAnyNode ? domain : problem.node_sets[bundle.node_set], domain,
          std::back_inserter(nodes));
      problem.node_sets.push_back(std::move(nodes));
    }
    bundle.node_set = entry->second;
  }
  return problem;
}

}  // namespace

FitProblem::FitProblem(const Topology& topology) : topology_(topology) {
  for (ResourceId resource{0}; resource < topology_.resources.size(); ++resource) {
    problem_.resources.push_back(topology_.resources.is_device(resource) ? fit::ResourceKind::kPerDevice
                                                                         : fit::ResourceKind::kPooled);
  }
}

FitProblem::FitProblem(const Program& program, GroupId group, const std::vector<Occupant>& occupants)
    : FitProblem(program.topology) {
  const GroupRequest& request = program.groups[group].request;
  for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
    nodes_.emplace_back(bundle);
    problem_.node_sets.push_back({bundle});
    fit::Node& room = problem_.nodes.emplace_back();
    for (const Need& need : request.bundle(bundle).demand) {
      const bool is_part = topology_.resources.is_device(need.resource) && need.amount % kUnit != 0;
      if (!is_part) room.free.push_back({need.resource, need.amount});
      if (!is_part) continue;
      room.devices.push_back({need.resource, std::vector<int64_t>(need.amount / kUnit, kUnit)});
      room.devices.back().free.push_back(need.amount % kUnit);
    }
  }
  for (const Occupant& one : occupants) {
    const auto position = static_cast<int>(problem_.groups.size());
    problem_.groups.push_back(fit::Rule::kAny);
    placed_.emplace_back(one.copies);
    if (one.plan == kNone || program.plans[one.plan].group != group) continue;
    const WorkPlan& plan = program.plans[one.plan];
    // At index -1, Ray may take each resource from another bundle.
    for (int32_t copy = 0; copy < one.copies; ++copy) {
      for (const Need& need : plan.held) {
        if (one.lends_cpu && need.resource == kCpu) continue;
        problem_.bundles.push_back(
            {position, {{need.resource, need.amount}}, plan.BundleOf(plan.first + copy)});
        bundle_indices_.push_back(copy);
      }
    }
  }
}

FitProblem::FitProblem(const Cluster& cluster) : FitProblem(cluster.topology()) {
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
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
  if (!request.domain_label.empty()) {
    Confinement& confinement = domains_.emplace_back(Confinement{group, request.domain_label});
    for (const auto& [value, members] : DomainsFor(topology_, nodes_, request.domain_label, nodes)) {
      std::vector<int>& positions = confinement.choices.emplace_back();
      for (const NodeId node : members)
        positions.push_back(std::ranges::lower_bound(nodes_, node) - nodes_.begin());
    }
  }
  std::vector<fit::BundleToPlace> shapes;
  for (const BundleShape& shape : request.shapes) {
    fit::BundleToPlace& bundle =
        shapes.emplace_back(fit::BundleToPlace{.group = group, .node_set = NodeSet(shape.filter, excluded)});
    for (const Need& need : shape.demand) bundle.amounts.push_back({need.resource, need.amount});
  }
  for (int32_t index = 0; index < request.size(); ++index) {
    if (nodes[index] != kNone) continue;
    problem_.bundles.push_back(shapes[request.shape_of[index]]);
    bundle_indices_.push_back(index);
  }
}

void FitProblem::Add(const Program& program, const Occupant& occupant) {
  if (occupant.group != kNone) return AddGroup(program.groups[occupant.group].request);
  const WorkPlan& plan = program.plans[occupant.plan];
  if (plan.group != kNone) return AddGroup({});
  std::vector<NodeId> unfit;
  for (const NodeId node : nodes_) {
    const bool is_admitted = std::any_of(plan.filters.begin(), plan.filters.end(),
                                         [&](FilterId filter) { return topology_.Admits(filter, node); });
    const bool is_pinned_elsewhere = plan.HasHardAffinity() && plan.target != kNone && plan.target != node;
    // An actor that holds nothing still needs a node with the CPU that it is scheduled by.
    const bool is_too_small = plan.held != plan.placement && !topology_.TypeOf(node).Covers(plan.placement);
    if (!is_admitted || is_pinned_elsewhere || is_too_small) unfit.push_back(node);
  }
  const size_t first = problem_.bundles.size();
  Demand held;
  std::copy_if(plan.held.begin(), plan.held.end(), std::back_inserter(held),
               [&](const Need& need) { return !occupant.lends_cpu || need.resource != kCpu; });
  AddGroup({.shapes = {{held}}, .shape_of = std::vector<int32_t>(occupant.copies)});
  const int node_set = NodeSet(kAnyNode, unfit);
  for (size_t bundle = first; bundle < problem_.bundles.size(); ++bundle)
    problem_.bundles[bundle].node_set = node_set;
}

absl::StatusOr<fit::Answer> FitProblem::SolveInDomains(const fit::Problem& problem, size_t next,
                                                       FitAllowance& allowance, int& tries) const {
  if (tries-- <= 0) return fit::Answer();
  PGSIM_ASSIGN_OR_RETURN(fit::Answer loose, allowance.Solve(problem));
  if (next == domains_.size() || loose.verdict != fit::FitOutcome::kFits) return loose;
  fit::Answer answer{fit::FitOutcome::kDoesNotFit};
  for (const std::vector<int>& domain : domains_[next].choices) {
    if (allowance.exhausted()) return fit::Answer();
    PGSIM_ASSIGN_OR_RETURN(
        fit::Answer confined,
        SolveInDomains(Confined(problem, domains_[next].group, domain), next + 1, allowance, tries));
    if (confined.verdict == fit::FitOutcome::kFits) return confined;
    if (confined.verdict == fit::FitOutcome::kUndecided) answer = confined;
  }
  return answer;
}

absl::StatusOr<FitProblem::Answer> FitProblem::Solve(const fit::Budget& budget) const {
  FitAllowance allowance(budget);
  return SolveWithin(allowance);
}

absl::StatusOr<FitProblem::Answer> FitProblem::SolveWithin(FitAllowance& allowance) const {
  int tries = kMostDomainTries;
  PGSIM_ASSIGN_OR_RETURN(const fit::Answer solved, SolveInDomains(problem_, 0, allowance, tries));
  if (solved.verdict == fit::FitOutcome::kUndecided) return Answer();
  if (solved.verdict == fit::FitOutcome::kDoesNotFit) return Answer{false};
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
      return topology_.resources.name(ResourceId(limit.index));
    case fit::Limit::Kind::kDevices:
      return "the size of single " + topology_.resources.name(ResourceId(limit.index)) + " devices";
    case fit::Limit::Kind::kRule:
      return problem_.groups[limit.index] == fit::Rule::kSameNode ? "STRICT_PACK" : "STRICT_SPREAD";
    case fit::Limit::Kind::kLabels:
      break;
  }
  return "the nodes that they may use";
}

absl::StatusOr<std::optional<FitConflict>> FitProblem::FindConflict(const fit::Budget& budget) const {
  PGSIM_ASSIGN_OR_RETURN(const std::optional<fit::Conflict> found, fit::FindConflict(problem_, budget));
  if (!found) {
    if (domains_.empty() || Solve(budget).value_or(Answer()).fits != false) return std::nullopt;
    FitConflict all{.limit = "the nodes of one " + domains_.front().label};
    for (size_t bundle = 0; bundle < problem_.bundles.size(); ++bundle)
      all.bundles[problem_.bundles[bundle].group].push_back(bundle_indices_[bundle]);
    return all;
  }
  FitConflict conflict{.is_smallest = found->minimality == fit::Minimality::kSmallest};
  for (const int bundle : found->bundles)
    conflict.bundles[problem_.bundles[bundle].group].push_back(bundle_indices_[bundle]);
  for (auto& [group, bundles] : conflict.bundles)
    bundles.erase(std::unique(bundles.begin(), bundles.end()), bundles.end());
  std::vector<std::string> limits;
  for (const fit::Limit& limit : found->limits) {
    const bool is_resource =
        limit.kind == fit::Limit::Kind::kResource || limit.kind == fit::Limit::Kind::kDevices;
    if (is_resource && conflict.resource.empty())
      conflict.resource = topology_.resources.name(ResourceId(limit.index));
    if (std::find(limits.begin(), limits.end(), Describe(limit)) == limits.end())
      limits.push_back(Describe(limit));
  }
  conflict.limit = ListOf(limits);
  return conflict;
}

Cluster Emptied(const Cluster& cluster) {
  Cluster empty(cluster.topology());
  for (NodeId node{0}; node < cluster.node_count(); ++node) empty.SetState(node, cluster.state(node));
  return empty;
}

}  // namespace pgsim::sim
