#include "sim/ray/core/placing.h"

#include <algorithm>
#include <map>
#include <utility>

namespace pgsim::sim {

Placement PlaceByPolicy(const Core& core, GroupId id, Chooser& chooser) {
  AttemptRequest request{id, &core.DeclarationOf(id).request, core.groups[id].Nodes(), core.resource_ranks};
  const Policy* policy = core.catalog->policy.get();
  if (policy == nullptr) return {AttemptPlacement(core.cluster, std::move(request), chooser)};
  return policy->Place({core.cluster, core.cache.gpu_classes, nullptr, true}, std::move(request), chooser);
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
  const GroupRequest& request = core.DeclarationOf(id).request;
  std::map<ResourceId, AmountSum> missing;
  for (int32_t bundle = 0; bundle < request.size(); ++bundle) {
    if (core.groups[id].bundles[bundle].node != kNone) continue;
    for (const Need& need : request.bundle(bundle).demand) missing[need.resource] += need.amount;
  }
  for (auto& [resource, amount] : missing) {
    for (NodeId node{0}; node < core.cluster.node_count(); ++node) {
      if (core.cluster.IsUsable(node)) amount -= std::max<Amount>(0, core.cluster.Free(node, resource));
    }
    if (amount > 0) return true;
  }
  return false;
}

void CountBundle(Core& core, GroupId id, int32_t bundle, int32_t by) {
  const NodeId node = core.groups[id].bundles[bundle].node;
  if (by > 0) {
    core.Occupy(node);
  } else {
    --core.cache.occupants[node];
  }
  const Policy* policy = core.catalog->policy.get();
  if (policy == nullptr || !policy->reads_gpu_classes()) return;
  const GpuClasses own = GpuClassOf(core.DeclarationOf(id).request.bundle(bundle).demand);
  core.cache.gpu_classes.resize(core.cluster.node_count());
  core.cache.gpu_classes[node] |= own;
  const int32_t count = core.cache.gpu_class_counts[{node, own}] += by;
  if (count > 0) return;
  core.cache.gpu_class_counts.erase({node, own});
  core.cache.gpu_classes[node] &= ~own;
}

}  // namespace pgsim::sim
