#include "sim/ray/core/ledger.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/routing.h"

namespace pgsim::sim {
namespace {

// Appends what the bundle would hand out for the need; false if it cannot.
bool PickFromBundle(const World& world, const Bundle& bundle, const Need& need, Shares& shares) {
  absl::InlinedVector<Amount, 8> free;
  absl::InlinedVector<int32_t, 8> devices;
  for (const Stock& stock : bundle.stock) {
    if (stock.reserved.resource != need.resource) continue;
    free.push_back(stock.free);
    devices.push_back(stock.reserved.device);
  }
  if (!world.program->topology.resources.is_device(need.resource)) {
    shares.push_back({need.resource, kNone, need.amount});
    return !free.empty() && free[0] >= need.amount;
  }
  const size_t first = shares.size();
  if (!PickDevices(need.resource, need.amount, {free.data(), free.size()}, shares)) return false;
  for (size_t picked = first; picked < shares.size(); ++picked) {
    shares[picked].device = devices[shares[picked].device];
  }
  return true;
}

Order& ChargeOrder(World& world, GroupId id, ResourceId resource) {
  std::vector<Order>& orders = world.groups[id].charge_orders;
  const auto found = std::find_if(orders.begin(), orders.end(),
                                  [&](const Order& order) { return order.detail() == resource; });
  return found != orders.end() ? *found : orders.emplace_back(ChoiceKind::kBundleOrder, id, resource);
}

// Index -1 work is charged to the first local bundle with room, for each resource on its own.
int32_t FirstBundleWithRoom(const Context& context, GroupId id, NodeId node, const Need& need) {
  const Group& group = context.world.groups[id];
  std::vector<int32_t> open;
  for (const int32_t bundle : group.PlacedOn(node)) {
    if (BundleHasRoom(context.world, group.bundles[bundle], need)) open.push_back(bundle);
  }
  return open.size() == 1 ? open[0]
                          : ChargeOrder(context.world, id, need.resource).Nth(open, 0, context.chooser);
}

void Post(World& world, const Work& work, const Charge& charge, bool take) {
  if (charge.bundle == kNone) {
    take ? world.cluster.Take(work.node, charge.share) : world.cluster.Give(work.node, charge.share);
    NoteClusterChange(world);
    return;
  }
  Group& group = world.groups[work.group];
  if (HasRankedNodes(world, group)) world.cluster.indexes().NoteChange(work.node);
  for (Stock& stock : group.bundles[charge.bundle].stock) {
    if (stock.reserved.resource == charge.share.resource && stock.reserved.device == charge.share.device) {
      stock.free += take ? -charge.share.amount : charge.share.amount;
    }
  }
}

// Takes or gives back the charges that `applies` selects, and lets the work queued there know.
template <typename Predicate>
void PostAll(World& world, WorkId id, bool take, Predicate applies) {
  const Work& work = world.work[id];
  for (const Charge& charge : work.charges) {
    if (applies(charge)) Post(world, work, charge, take);
  }
  ReopenTies(world);
  if (world.leases.empty() || work.charges.empty()) return;
  ReviewQueues(world, work.group, kAnyBundle, work.node);
  for (const Charge& charge : work.charges) {
    if (charge.bundle != kNone) ReviewQueues(world, work.group, charge.bundle, work.node);
  }
  if (!take) world.freed.emplace_back(work.group, work.node);
}

bool IsCpu(const Charge& charge) { return charge.share.resource == kCpu; }

}  // namespace

bool BundleHasRoom(const World& world, const Bundle& bundle, const Need& need) {
  Shares shares;
  return PickFromBundle(world, bundle, need, shares);
}

bool HasRoomFor(const World& world, WorkId work, NodeId node) {
  const WorkPlan& plan = world.program->PlanOf(work);
  if (!world.cluster.IsUsable(node)) return false;
  if (world.work[work].group == kNone) {
    Shares shares;
    return world.cluster.Pick(node, plan.held, shares);
  }
  const Group& group = world.groups[world.work[work].group];
  const int32_t index = plan.BundleOf(work);
  const std::span<const int32_t> bundles = index == kAnyBundle ? group.PlacedOn(node) : std::span(&index, 1);
  return std::all_of(plan.held.begin(), plan.held.end(), [&](const Need& need) {
    return std::any_of(bundles.begin(), bundles.end(),
                       [&](int32_t bundle) { return BundleHasRoom(world, group.bundles[bundle], need); });
  });
}

void ChargeWork(const Context& context, WorkId id, NodeId node) {
  World& world = context.world;
  const WorkPlan& plan = context.program.PlanOf(id);
  Work& work = world.work[id];
  Charges charges;
  for (const Need& need : plan.held) {
    Shares shares;
    int32_t bundle = kNone;
    if (work.group == kNone) {
      world.cluster.Pick(node, {need}, shares);
    } else {
      bundle = plan.BundleOf(id);
      if (bundle == kAnyBundle) bundle = FirstBundleWithRoom(context, work.group, node, need);
      PickFromBundle(world, world.groups[work.group].bundles[bundle], need, shares);
    }
    for (const Share& share : shares) charges.push_back({share, bundle});
  }
  work.node = node;
  work.charges = std::move(charges);
  PostAll(world, id, true, [](const Charge&) { return true; });
}

void RefundWork(World& world, WorkId id) {
  const bool cpu_is_lent = world.work[id].blocked > 0;
  PostAll(world, id, false, [&](const Charge& charge) { return !(cpu_is_lent && IsCpu(charge)); });
}

void LendCpu(World& world, WorkId work) { PostAll(world, work, false, IsCpu); }

void ReclaimCpu(World& world, WorkId work) { PostAll(world, work, true, IsCpu); }

void ReopenTies(World& world) {
  for (const GroupId id : std::exchange(world.queue.lost_ties, {})) {
    world.groups[id].tried_at_version = kNone;
    world.queue.attempts_are_stale = true;
  }
}

void NoteClusterChange(World& world) {
  world.queue.lost_ties.clear();
  ++world.queue.version;
  world.queue.attempts_are_stale = true;
}

}  // namespace pgsim::sim
