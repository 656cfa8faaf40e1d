#include "sim/ray/core/routing.h"

#include <algorithm>
#include <memory>

#include "sim/ray/placement/node_ranking.h"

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

enum class Picking : uint8_t { kAtRandom, kRoundRobin, kHybrid };

// How work picks among its candidates, and all else that their ranking depends on.
struct Method {
  Picking picking = Picking::kAtRandom;
  FilterId preferred = kAnyNode;
  bool asks_for_gpu = false;
  std::optional<uint64_t> seed;
};

Method MethodOf(const WorkDeclaration& declared, const Chooser& chooser) {
  // In a group, work changes no score, so without a lasting order little is lost by allowing every node.
  if (Scatters(declared) || (chooser.forgets_orders() && declared.group != kNone)) return {};
  if (declared.policy == WorkPolicy::kLabels) return {.preferred = declared.preferred};
  if (declared.policy == WorkPolicy::kSpread)
    return {.picking = Picking::kRoundRobin, .seed = chooser.order_seed()};
  // Work in a group asks for its bundle's GPUs under another name, so it too avoids GPU nodes.
  return {.picking = Picking::kHybrid,
          .asks_for_gpu = declared.group == kNone && AmountIn(declared.placement, kGpu) > 0,
          .seed = chooser.order_seed()};
}

// Visits, in ascending order, the nodes of the group; without one, all nodes.
template <typename Visitor>
void ForEachNodeOf(const Core& core, GroupId id, const Visitor& visit) {
  if (id == kNone) {
    for (NodeId node{0}; node < core.cluster.node_count(); ++node) visit(node);
    return;
  }
  const Group& group = core.groups[id];
  NodeId last = kNone;
  for (const int32_t bundle : group.placed) {
    if (group.bundles[bundle].node != last) visit(last = group.bundles[bundle].node);
  }
}

// Null while scans are cheaper.
template <typename StandingOf>
const NodeRanking* RankingOf(const Core& core, const IndexKey& key, GroupId group,
                             const StandingOf& standing_of) {
  NodeRanking* ranking = core.cluster.indexes().Find(key, [&] {
    auto made = std::make_unique<NodeRanking>();
    ForEachNodeOf(core, group, [&](NodeId node) { made->Update(node, standing_of(node)); });
    return made;
  });
  if (ranking != nullptr) ranking->CatchUp([&](NodeId node) { ranking->Update(node, standing_of(node)); });
  return ranking;
}

const NodeRanking* RankCandidates(const Core& core, WorkId id, FilterId filter, const Method& method) {
  const GroupId group = core.work[id].group;
  const bool is_long = group == kNone ? core.cluster.indexes().IsLongScan(core.cluster.node_count())
                                      : HasRankedNodes(core, core.groups[group]);
  if (!is_long || (method.picking != Picking::kAtRandom && !method.seed)) return nullptr;
  IndexKey key = {static_cast<int64_t>(IndexKind::kWorkNodes),
                  group,
                  filter,
                  static_cast<int64_t>(method.picking),
                  method.preferred,
                  method.asks_for_gpu ? 1 : 0,
                  static_cast<int64_t>(method.seed.value_or(0))};
  for (const Need& need : core.DeclarationOf(id).placement)
    key.insert(key.end(), {need.resource, need.amount});
  return RankingOf(core, key, group, [&](NodeId node) -> std::optional<Standing> {
    const std::optional<Candidate> candidate = ViewOf(core, id, node, filter);
    if (!candidate) return std::nullopt;
    if (method.picking == Picking::kAtRandom)
      return RandomStanding(core.cluster, *candidate, method.preferred);
    const uint64_t drawn_key = core.keys.order.DrawnKey(*method.seed, node);
    if (method.picking == Picking::kRoundRobin) return RoundRobinStanding(*candidate, drawn_key);
    return HybridStanding(core.cluster, *candidate, drawn_key, method.asks_for_gpu);
  });
}

// The nodes among which the work's strategy picks, under one selector: ranked, or else listed.
struct Candidates {
  const NodeRanking* ranking = nullptr;
  std::vector<Candidate> list;

  size_t size() const { return ranking != nullptr ? ranking->size() : list.size(); }
  Prospect prospect() const {
    if (size() == 0) return Prospect::kNoNode;
    const bool any = ranking != nullptr ? ranking->AnyAvailable()
                                        : std::any_of(list.begin(), list.end(),
                                                      [](const Candidate& c) { return c.available; });
    return any ? Prospect::kAvailable : Prospect::kOnlyBusy;
  }
};

Candidates CandidatesFor(const Core& core, WorkId id, FilterId filter, const Method& method) {
  const WorkDeclaration& declared = core.DeclarationOf(id);
  Candidates candidates;
  std::vector<Candidate>& list = candidates.list;
  const auto consider = [&](NodeId node) {
    if (node == kNone) return;
    if (const std::optional<Candidate> candidate = ViewOf(core, id, node, filter)) list.push_back(*candidate);
  };
  if (declared.policy == WorkPolicy::kAffinity && !Scatters(declared)) {
    consider(core.work[id].target);
    const bool impatient = declared.affinity.spill_on_unavailable || declared.affinity.fail_on_unavailable;
    if (impatient && !list.empty() && !list[0].available) list.clear();
    if (!list.empty() || !declared.affinity.soft) return candidates;
  }
  const GroupId group = core.work[id].group;
  if (group != kNone && declared.BundleOf(id) != kAnyBundle) {
    consider(core.groups[group].bundles[declared.BundleOf(id)].node);
    return candidates;
  }
  candidates.ranking = RankCandidates(core, id, filter, method);
  if (candidates.ranking == nullptr) ForEachNodeOf(core, group, consider);
  return candidates;
}

NodeId AnyNodeThatIsUp(const Context& context, WorkId id) {
  const Cluster& cluster = context.core.cluster;
  if (cluster.indexes().IsLongScan(cluster.node_count())) {
    const NodeRanking* ranking =
        RankingOf(context.core, {static_cast<int64_t>(IndexKind::kUpNodes)}, kNone, [&](NodeId node) {
          return cluster.IsUp(node) ? std::optional(RandomStanding(cluster, {node, true}, kAnyNode))
                                    : std::nullopt;
        });
    if (ranking != nullptr) return PickAtRandom(context.chooser, ChoiceKind::kDecidingNode, id, *ranking);
  }
  std::vector<NodeId> nodes;
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    if (cluster.IsUp(node)) nodes.push_back(node);
  }
  return ChooseAmong(context.chooser, ChoiceKind::kDecidingNode, id, nodes);
}

// The node whose scheduler is asked, and which prefers itself.
NodeId DeciderOf(const Context& context, WorkId id) {
  const Core& core = context.core;
  const WorkDeclaration& declared = core.DeclarationOf(id);
  if (declared.kind == WorkKind::kActor && declared.held.empty() && declared.group == kNone)
    return AnyNodeThatIsUp(context, id);
  // LocalityAwareLeasePolicy::GetBestNodeForLease.
  const NodeId asked = declared.policy == WorkPolicy::kDefault ? core.work[id].target : declared.target;
  if (declared.kind == WorkKind::kTask && asked != kNone && core.cluster.IsUp(asked)) return asked;
  const NodeId node = core.NodeOfCaller(core.work[id].owner);
  return core.cluster.IsUp(node) ? node : kHead;
}

NodeId PickAmong(const Context& context, WorkId id, const Candidates& candidates, const Method& method) {
  const auto& [ranking, list] = candidates;
  if (candidates.size() == 1 && context.core.DeclarationOf(id).policy != WorkPolicy::kSpread)
    return ranking != nullptr ? (*ranking)[0].node : list[0].node;
  WorkChoice choice{context.core.cluster, context.core.keys, context.chooser, id, kNone};
  if (method.picking == Picking::kAtRandom) {
    return ranking != nullptr ? PickAtRandom(context.chooser, ChoiceKind::kRandomNode, id, *ranking)
                              : PickAtRandom(choice, list, method.preferred).node;
  }
  choice.decider = DeciderOf(context, id);
  if (method.picking == Picking::kRoundRobin)
    return ranking != nullptr ? PickRoundRobin(choice, *ranking) : PickRoundRobin(choice, list).node;
  return ranking != nullptr ? PickHybrid(choice, *ranking)
                            : PickHybrid(choice, list, method.asks_for_gpu).node;
}

// The caller's raylet hears of a new group node by node, and of its own node first.
NodeId PickInFreshGroup(const Context& context, WorkId id, FilterId filter, const Candidates& all) {
  const Core& core = context.core;
  const NodeId first_seen = PickAmong(context, id, all, {});
  const std::optional<Candidate> own = ViewOf(core, id, DeciderOf(context, id), filter);
  const std::optional<Candidate> other = ViewOf(core, id, first_seen, filter);
  context.TellOvertaking({.work = id}, {.group = core.work[id].group}, Lag::kFreshElsewhere);
  if (!own || !other || own->node == first_seen) return first_seen;
  const Candidates seen{.list =
                            own->node < first_seen ? std::vector{*own, *other} : std::vector{*other, *own}};
  return PickAmong(context, id, seen, MethodOf(core.DeclarationOf(id), context.chooser));
}

}  // namespace

bool Scatters(const WorkDeclaration& declared) {
  return declared.kind == WorkKind::kActor && declared.placement.empty() && declared.group == kNone &&
         !declared.HasHardAffinity();
}

std::optional<Candidate> ViewOf(const Core& core, WorkId id, NodeId node, FilterId filter) {
  const WorkDeclaration& declared = core.DeclarationOf(id);
  const Cluster& cluster = core.cluster;
  if (!cluster.IsUsable(node) || !cluster.topology().Admits(filter, node)) return std::nullopt;
  if (core.work[id].group == kNone) {
    if (!cluster.IsFeasible(node, declared.placement, kAnyNode)) return std::nullopt;
    return Candidate{node, cluster.IsAvailable(node, declared.placement, kAnyNode)};
  }
  const Group& group = core.groups[core.work[id].group];
  const int32_t index = declared.BundleOf(id);
  if (index == kAnyBundle) return ViewOfBundles(group, group.PlacedOn(node), node, declared.placement);
  if (group.placed.empty() || group.bundles[index].node != node) return std::nullopt;
  return ViewOfBundles(group, {&index, 1}, node, declared.placement);
}

bool LooksAvailable(const Core& core, WorkId id, NodeId node) {
  const std::vector<FilterId>& filters = core.DeclarationOf(id).filters;
  return std::any_of(filters.begin(), filters.end(), [&](FilterId filter) {
    return ViewOf(core, id, node, filter).value_or(Candidate()).available;
  });
}

bool HasRankedNodes(const Core& core, const Group& group) {
  return core.cluster.indexes().IsLongScan(std::ssize(group.bundles));
}

Prospect ProspectOf(const Core& core, WorkId id) {
  Prospect best = Prospect::kNoNode;
  for (const FilterId filter : core.DeclarationOf(id).filters) {
    best = std::max(best, CandidatesFor(core, id, filter, {}).prospect());
  }
  return best;
}

bool IsUnschedulable(const WorkDeclaration& declared, Prospect prospect) {
  return prospect == Prospect::kNoNode && (declared.HasHardAffinity() || declared.pinned_by_label);
}

NodeId ChooseNode(const Context& context, WorkId id, bool was_parked) {
  const WorkDeclaration& declared = context.core.DeclarationOf(id);
  // ClusterResourceScheduler::GetBestSchedulableNode: a node asked for its objects keeps a task that fits.
  const NodeId near_arguments = context.core.work[id].target;
  if (declared.kind == WorkKind::kTask && declared.policy == WorkPolicy::kDefault &&
      near_arguments != kNone && LooksAvailable(context.core, id, near_arguments))
    return near_arguments;
  const GroupId group = context.core.work[id].group;
  const bool is_fresh = group != kNone && (was_parked || context.core.groups[group].is_fresh) &&
                        !context.chooser.forgets_orders();
  const Method method = is_fresh ? Method() : MethodOf(declared, context.chooser);
  std::optional<FilterId> busy;
  for (const FilterId filter : declared.filters) {
    const Candidates candidates = CandidatesFor(context.core, id, filter, method);
    if (candidates.prospect() == Prospect::kAvailable)
      return is_fresh && candidates.size() > 1 ? PickInFreshGroup(context, id, filter, candidates)
                                               : PickAmong(context, id, candidates, method);
    if (!busy && candidates.size() > 0) busy = filter;
  }
  return busy ? PickAmong(context, id, CandidatesFor(context.core, id, *busy, method), method) : kNone;
}

}  // namespace pgsim::sim
