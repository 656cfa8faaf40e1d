#include "sim/ray/core/placing.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "sim/ray/cluster/domains.h"

namespace pgsim::sim {

namespace {

Placement PlaceOn(const Cluster& cluster, const Core& core, GroupId id, Chooser& chooser) {
  AttemptRequest request{id, &core.DeclarationOf(id).request, core.groups[id].Nodes(), core.resource_ranks};
  const Policy* policy = core.catalog->policy.get();
  if (policy == nullptr) return {AttemptPlacement(cluster, std::move(request), chooser)};
  return policy->Place({cluster, core.cache.gpu_classes, nullptr, true}, std::move(request), chooser);
}

// Whether the unplaced bundles ask for more of something than the nodes have in all.
template <typename Nodes, typename AmountOn>
bool Exceeds(const Core& core, GroupId id, const Nodes& nodes, const AmountOn& amount_on) {
  const GroupRequest& request = core.DeclarationOf(id).request;
  std::map<ResourceId, AmountSum> missing;
  for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
    if (core.groups[id].bundles[bundle].node != kNone) continue;
    for (const Need& need : request.bundle(bundle).demand) missing[need.resource] += need.amount;
  }
  for (auto& [resource, amount] : missing) {
    for (const auto node : nodes) {
      if (core.cluster.IsUsable(NodeId(node)))
        amount -= std::max<Amount>(0, (core.cluster.*amount_on)(NodeId(node), resource));
    }
    if (amount > 0) return true;
  }
  return false;
}

// TopologyStrictPackSchedulingPolicy::Schedule, which tries the values in hash order.
Placement PlaceInOneDomain(const Core& core, GroupId id, Chooser& chooser) {
  Attempt failure{AttemptStatus::kInfeasible, core.groups[id].Nodes()};
  const auto note = [&](const Attempt& attempt) {
    const bool met_tie = failure.met_tie || attempt.met_tie;
    if (attempt.status == AttemptStatus::kFailed) failure = attempt;
    failure.met_tie = met_tie;
  };
  // Only the first of those that may succeed is a choice, since the others matter only if it fails.
  std::vector<std::vector<NodeId>> open;
  for (auto& [value, nodes] :
       DomainsFor(core.cluster, core.DeclarationOf(id).request.domain_label, failure.nodes)) {
    if (Exceeds(core, id, nodes, &Cluster::Total)) continue;
    FirstChooser any;
    Attempt trial = PlaceOn(Within(core.cluster, nodes), core, id, any).attempt;
    trial.met_tie = trial.met_tie && !Exceeds(core, id, nodes, &Cluster::Free);
    trial.status == AttemptStatus::kPlaced || trial.met_tie ? open.push_back(std::move(nodes)) : note(trial);
  }
  std::vector<NodeId> firsts;
  for (const std::vector<NodeId>& nodes : open) firsts.push_back(nodes.front());
  if (!open.empty())
    std::swap(open[0],
              open[std::ranges::find(firsts, ChooseAmong(chooser, ChoiceKind::kLabelValue, id, firsts)) -
                   firsts.begin()]);
  for (const std::vector<NodeId>& nodes : open) {
    Placement placement = PlaceOn(Within(core.cluster, nodes), core, id, chooser);
    placement.attempt.met_tie |= open.size() > 1;
    if (placement.attempt.status == AttemptStatus::kPlaced) return placement;
    note(placement.attempt);
  }
  return {failure};
}

// With an address in every bundle, the strategy has nothing to choose.
Attempt PlaceOnPins(const Core& core, GroupId id) {
  const GroupRequest& request = core.DeclarationOf(id).request;
  const Group& group = core.groups[id];
  Attempt attempt{AttemptStatus::kPlaced, group.Nodes()};
  std::map<NodeId, Demand> taken;
  for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
    if (attempt.nodes[bundle] != kNone) continue;
    const NodeId node = group.pins[bundle];
    const Demand& own = request.bundle(bundle).demand;
    Demand& sum = taken[node];
    for (const Need& need : own) AddTo(sum, need);
    if (!core.cluster.IsUsable(node) ||
        !core.catalog->topology.TypeOf(node).Covers(request.strategy == Strategy::kStrictPack ? sum : own)) {
      attempt.status = AttemptStatus::kInfeasible;
      attempt.stuck_bundle = bundle;
      break;
    }
    const auto is_free = [&](const Need& need) {
      return need.amount <= core.cluster.Free(node, need.resource);
    };
    if (std::ranges::all_of(sum, is_free)) {
      attempt.nodes[bundle] = node;
    } else if (std::exchange(attempt.status, AttemptStatus::kFailed) == AttemptStatus::kPlaced) {
      attempt.stuck_bundle = bundle;
    }
  }
  return attempt;
}

Placement PlaceWithFirstPinned(const Core& core, GroupId id, Chooser& chooser) {
  const Group& group = core.groups[id];
  if (group.bundles[0].node == kNone && !core.cluster.IsUsable(group.pins[0])) {
    Attempt attempt{AttemptStatus::kInfeasible, group.Nodes()};
    attempt.stuck_bundle = 0;
    return {attempt};
  }
  const ResourceId address = core.catalog->topology.resources.Find(kChosenAddress);
  Cluster seen = core.cluster;
  for (NodeId node{0}; node < seen.node_count(); ++node) {
    if (node != group.pins[0]) seen.Take(node, {address, kNone, seen.Free(node, address)});
  }
  return PlaceOn(seen, core, id, chooser);
}

}  // namespace

Placement PlaceByPolicy(const Core& core, GroupId id, Chooser& chooser) {
  if (const Group& group = core.groups[id]; !group.pins.empty()) {
    return group.pins.size() == group.bundles.size() ? Placement{PlaceOnPins(core, id)}
                                                     : PlaceWithFirstPinned(core, id, chooser);
  }
  const bool has_domain = !core.DeclarationOf(id).request.domain_label.empty();
  return has_domain ? PlaceInOneDomain(core, id, chooser) : PlaceOn(core.cluster, core, id, chooser);
}

int32_t ReserveBundles(Cluster& cluster, const GroupRequest& request, const Placement& placement,
                       std::vector<Bundle>& bundles) {
  const std::vector<NodeId>& nodes = placement.attempt.nodes;
  absl::InlinedVector<int32_t, 64> reserved;
  Shares shares;
  for (int32_t index = 0; index < request.size(); ++index) {
    Bundle& bundle = bundles[index];
    if (bundle.node != kNone || nodes[index] == kNone) continue;
    shares.resize(0);
    if (!placement.shares.empty()) {
      shares = placement.shares[index];
    } else if (!cluster.Pick(nodes[index], request.bundle(index).demand, shares)) {
      for (const int32_t undone : reserved) {
        ReturnBundle(cluster, bundles[undone]);
        bundles[undone] = Bundle();
      }
      return index;
    }
    std::sort(shares.begin(), shares.end(), [](const Share& a, const Share& b) {
      return std::pair{a.resource, a.device} < std::pair{b.resource, b.device};
    });
    bundle.node = nodes[index];
    bundle.stock.reserve(shares.size());
    for (const Share& share : shares) {
      cluster.Take(bundle.node, share);
      bundle.stock.push_back({share, share.amount});
    }
    reserved.push_back(index);
  }
  return kNone;
}

void ReturnBundle(Cluster& cluster, const Bundle& bundle) {
  for (const Stock& stock : bundle.stock) cluster.Give(bundle.node, stock.reserved);
}

bool ExceedsAllFreeRoom(const Core& core, GroupId id) {
  return Exceeds(core, id, std::views::iota(0, int32_t{core.cluster.node_count()}), &Cluster::Free);
}

void CountBundle(Core& core, GroupId id, int32_t bundle, bool is_added) {
  const NodeId node = core.groups[id].bundles[bundle].node;
  if (is_added) {
    core.Occupy(node);
  } else {
    --core.cache.occupants[node];
  }
  const Policy* policy = core.catalog->policy.get();
  if (policy == nullptr || !policy->reads_gpu_classes()) return;
  const GpuClasses own = GpuClassOf(core.DeclarationOf(id).request.bundle(bundle).demand);
  core.cache.gpu_classes.resize(core.cluster.node_count());
  core.cache.gpu_classes[node] |= own;
  const int32_t count = core.cache.gpu_class_counts[{node, own}] += is_added ? 1 : -1;
  if (count > 0) return;
  core.cache.gpu_class_counts.erase({node, own});
  core.cache.gpu_classes[node] &= ~own;
}

}  // namespace pgsim::sim
