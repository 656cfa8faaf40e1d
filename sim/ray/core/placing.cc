#include "sim/ray/core/placing.h"

#include <algorithm>
#include <utility>


namespace pgsim::sim {

Placement PlaceByPolicy(const World& world, GroupId id, Chooser& chooser) {
  AttemptRequest request{id, &world.GroupPlanOf(id).request, world.groups[id].Nodes(), world.resource_ranks};
  const Policy* policy = world.program->policy.get();
  if (policy == nullptr) return {AttemptPlacement(world.cluster, std::move(request), chooser)};
  return policy->Place({world.cluster, world.gpu_classes, nullptr, true}, std::move(request),
                       chooser);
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

void CountBundle(World& world, GroupId id, int32_t bundle, int32_t by) {
  const NodeId node = world.groups[id].bundles[bundle].node;
  if (by > 0) {
    world.Occupy(node);
  } else {
    --world.occupants[node];
  }
  const Policy* policy = world.program->policy.get();
  if (policy == nullptr || !policy->reads_gpu_classes()) return;
  const GpuClasses own = GpuClassOf(world.GroupPlanOf(id).request.bundle(bundle).demand);
  world.gpu_classes.resize(world.cluster.node_count());
  world.gpu_classes[node] |= own;
  const int32_t count = world.gpu_class_counts[{node, own}] += by;
  if (count > 0) return;
  world.gpu_class_counts.erase({node, own});
  world.gpu_classes[node] &= ~own;
}

}  // namespace pgsim::sim
