#include "sim/engine/routing.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

std::optional<Candidate> ViewOfBundles(const Group& group, std::span<const int32_t> bundles, NodeId node,
                                       const Demand& demand) {
  if (bundles.empty()) return std::nullopt;
  Candidate candidate{node, true};
  for (const Need& need : demand) {
    Amount total = 0;
    Amount free = 0;
    for (const int32_t bundle : bundles) {
      for (const Stock& stock : group.bundles[bundle].stock) {
        if (stock.reserved.resource != need.resource) continue;
        total += stock.reserved.amount;
        free += stock.free;
      }
    }
    if (total < need.amount) return std::nullopt;
    candidate.available = candidate.available && free >= need.amount;
  }
  return candidate;
}

// An actor that asks for nothing goes anywhere, whatever its strategy prefers.
bool Scatters(const WorkPlan& plan) {
  return plan.kind == WorkKind::kActor && plan.placement.empty() && plan.group == kNone &&
         !plan.HasHardAffinity();
}

// The nodes among which the work's strategy picks, under one selector.
std::vector<Candidate> CandidatesFor(const World& world, WorkId id, FilterId filter) {
  const WorkPlan& plan = world.program->PlanOf(id);
  std::vector<Candidate> candidates;
  const auto consider = [&](NodeId node) {
    if (node == kNone) return;
    if (const std::optional<Candidate> candidate = ViewOf(world, id, node, filter))
      candidates.push_back(*candidate);
  };
  if (plan.policy == WorkPolicy::kAffinity && !Scatters(plan)) {
    consider(AffinityTarget(world, id));
    const bool impatient = plan.affinity.spill_on_unavailable || plan.affinity.fail_on_unavailable;
    if (impatient && !candidates.empty() && !candidates[0].available) candidates.clear();
    if (!candidates.empty() || !plan.affinity.soft) return candidates;
  }
  if (world.work[id].group == kNone) {
    for (NodeId node = 0; node < world.cluster.node_count(); ++node) consider(node);
    return candidates;
  }
  const Group& group = world.groups[world.work[id].group];
  if (plan.BundleOf(id) != kAnyBundle) {
    consider(group.bundles[plan.BundleOf(id)].node);
    return candidates;
  }
  NodeId last = kNone;
  for (const int32_t bundle : group.placed) {
    if (group.bundles[bundle].node != last) consider(last = group.bundles[bundle].node);
  }
  return candidates;
}

Prospect ProspectAmong(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return Prospect::kNoNode;
  const bool any =
      std::any_of(candidates.begin(), candidates.end(), [](const Candidate& c) { return c.available; });
  return any ? Prospect::kAvailable : Prospect::kOnlyBusy;
}

// The node whose scheduler is asked, and which prefers itself.
NodeId DeciderOf(const Context& context, WorkId id) {
  const World& world = context.world;
  const WorkPlan& plan = context.program.PlanOf(id);
  if (plan.kind == WorkKind::kActor && plan.held.empty() && plan.group == kNone) {
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < world.cluster.node_count(); ++node) {
      if (world.cluster.IsUp(node)) nodes.push_back(node);
    }
    return ChooseAmong(context.chooser, ChoiceKind::kDecidingNode, id, nodes);
  }
  if (plan.kind == WorkKind::kTask && plan.target != kNone && world.cluster.IsUp(plan.target))
    return plan.target;
  const NodeId node = CallerNode(world, id);
  return world.cluster.IsUp(node) ? node : kHead;
}

NodeId PickAmong(const Context& context, WorkId id, const std::vector<Candidate>& candidates) {
  const WorkPlan& plan = context.program.PlanOf(id);
  if (candidates.size() == 1 && plan.policy != WorkPolicy::kSpread) return candidates[0].node;
  WorkChoice choice{context.world.cluster, context.world.keys, context.chooser, id, kNone};
  // In a group, work changes no score, so without a lasting order little is lost by allowing every node.
  const bool is_free = context.chooser.forgets_orders() && plan.group != kNone;
  if (Scatters(plan) || is_free) return PickAtRandom(choice, candidates, kAnyNode).node;
  if (plan.policy == WorkPolicy::kLabels) return PickAtRandom(choice, candidates, plan.preferred).node;
  choice.decider = DeciderOf(context, id);
  if (plan.policy == WorkPolicy::kSpread) return PickRoundRobin(choice, candidates).node;
  // Work in a group asks for its bundle's GPUs under another name, so it too avoids GPU nodes.
  return PickHybrid(choice, candidates, plan.group == kNone && AmountIn(plan.placement, kGpu) > 0).node;
}

}  // namespace

NodeId AffinityTarget(const World& world, WorkId id) {
  const WorkPlan& plan = world.program->PlanOf(id);
  if (!plan.beside_rank) return plan.beside_caller ? CallerNode(world, id) : plan.target;
  const std::vector<Rank>& ranks = world.rankings[plan.beside_rank->owner];
  return ranks.empty() ? kNone : world.work[ranks[plan.beside_rank->index].work].node;
}

NodeId CallerNode(const World& world, WorkId id) {
  const WorkId owner = world.program->OwnerOf(id);
  return owner == kNone ? kHead : world.work[owner].node;
}

std::optional<Candidate> ViewOf(const World& world, WorkId id, NodeId node, FilterId filter) {
  const WorkPlan& plan = world.program->PlanOf(id);
  const Cluster& cluster = world.cluster;
  if (!cluster.IsUsable(node) || !cluster.topology().Admits(filter, node)) return std::nullopt;
  if (world.work[id].group == kNone) {
    if (!cluster.IsFeasible(node, plan.placement, kAnyNode)) return std::nullopt;
    return Candidate{node, cluster.IsAvailable(node, plan.placement, kAnyNode)};
  }
  const Group& group = world.groups[world.work[id].group];
  const int32_t index = plan.BundleOf(id);
  if (index == kAnyBundle) return ViewOfBundles(group, group.PlacedOn(node), node, plan.placement);
  if (group.placed.empty() || group.bundles[index].node != node) return std::nullopt;
  return ViewOfBundles(group, {&index, 1}, node, plan.placement);
}

bool LooksAvailable(const World& world, WorkId id, NodeId node) {
  const std::vector<FilterId>& filters = world.program->PlanOf(id).filters;
  return std::any_of(filters.begin(), filters.end(), [&](FilterId filter) {
    return ViewOf(world, id, node, filter).value_or(Candidate()).available;
  });
}

Prospect ProspectOf(const World& world, WorkId id) {
  Prospect best = Prospect::kNoNode;
  for (const FilterId filter : world.program->PlanOf(id).filters) {
    best = std::max(best, ProspectAmong(CandidatesFor(world, id, filter)));
  }
  return best;
}

bool IsUnschedulable(const WorkPlan& plan, Prospect prospect) {
  return prospect == Prospect::kNoNode && (plan.HasHardAffinity() || plan.pinned_by_label);
}

NodeId ChooseNode(const Context& context, WorkId id) {
  std::vector<Candidate> busy;
  for (const FilterId filter : context.program.PlanOf(id).filters) {
    std::vector<Candidate> candidates = CandidatesFor(context.world, id, filter);
    if (ProspectAmong(candidates) == Prospect::kAvailable) return PickAmong(context, id, candidates);
    if (busy.empty()) busy = std::move(candidates);
  }
  return busy.empty() ? kNone : PickAmong(context, id, busy);
}

}  // namespace pgsim::sim
