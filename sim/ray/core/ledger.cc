#include "sim/ray/core/ledger.h"

#include <algorithm>
#include <numeric>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/routing.h"

namespace pgsim::sim {
namespace {

// Appends what the bundle would hand out for the need; false if it cannot.
bool PickFromBundle(const Core& core, const Bundle& bundle, const Need& need, Shares& shares) {
  absl::InlinedVector<Amount, 8> free;
  absl::InlinedVector<int32_t, 8> devices;
  for (const Stock& stock : bundle.stock) {
    if (stock.reserved.resource != need.resource) continue;
    free.push_back(stock.free);
    devices.push_back(stock.reserved.device);
  }
  if (!core.catalog->topology.resources.is_device(need.resource)) {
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

// Over the bundles that work in a group may use on the node.
template <typename Predicate>
bool AnyBundleFor(const Core& core, WorkId work, NodeId node, const Predicate& holds) {
  const Group& group = core.groups[core.work[work].group];
  const int32_t index = core.DeclarationOf(work).BundleOf(work);
  const std::span<const int32_t> bundles = index == kAnyBundle ? group.PlacedOn(node) : std::span(&index, 1);
  return std::any_of(bundles.begin(), bundles.end(),
                     [&](int32_t bundle) { return holds(group.bundles[bundle]); });
}

bool CanHandOut(const Core& core, WorkId work, NodeId node, const Need& need) {
  if (Shares shares; core.work[work].group == kNone) return core.cluster.Pick(node, {need}, shares);
  return AnyBundleFor(core, work, node,
                      [&](const Bundle& bundle) { return BundleHasRoom(core, bundle, need); });
}

Order<int32_t>& ChargeOrder(Core& core, GroupId id, ResourceId resource) {
  std::vector<Order<int32_t>>& orders = core.groups[id].charge_orders;
  const auto found = std::find_if(orders.begin(), orders.end(),
                                  [&](const Order<int32_t>& order) { return order.detail() == resource; });
  return found != orders.end() ? *found : orders.emplace_back(ChoiceKind::kBundleOrder, id, resource);
}

// Index -1 work is charged to the first local bundle with room, for each resource on its own.
int32_t FirstBundleWithRoom(const Context& context, GroupId id, NodeId node, const Need& need) {
  const Group& group = context.core.groups[id];
  std::vector<int32_t> open;
  for (const int32_t bundle : group.PlacedOn(node)) {
    if (BundleHasRoom(context.core, group.bundles[bundle], need)) open.push_back(bundle);
  }
  return open.size() == 1 ? open[0]
                          : ChargeOrder(context.core, id, need.resource).Nth(open, 0, context.chooser);
}

void Post(Core& core, const Work& work, const Charge& charge, bool take) {
  if (charge.bundle == kNone) {
    take ? core.cluster.Take(work.node, charge.share) : core.cluster.Give(work.node, charge.share);
    NoteClusterChange(core);
    return;
  }
  Group& group = core.groups[work.group];
  if (HasRankedNodes(core, group)) core.cluster.indexes().NoteChange(work.node);
  for (Stock& stock : group.bundles[charge.bundle].stock) {
    if (stock.reserved.resource == charge.share.resource && stock.reserved.device == charge.share.device) {
      stock.free += take ? -charge.share.amount : charge.share.amount;
    }
  }
}

// Takes or gives back the charges that `applies` selects, and lets the work queued there know.
template <typename Predicate>
void PostAll(Core& core, WorkId id, bool take, Predicate applies) {
  const Work& work = core.work[id];
  for (const Charge& charge : work.charges) {
    if (applies(charge)) Post(core, work, charge, take);
  }
  ReopenTies(core);
  if (core.leases.empty() || work.charges.empty()) return;
  ReviewQueues(core, work.group, kAnyBundle, work.node);
  for (const Charge& charge : work.charges) {
    if (charge.bundle != kNone) ReviewQueues(core, work.group, charge.bundle, work.node);
  }
  if (!take) core.freed.emplace_back(work.group, work.node);
}

bool IsCpu(const Charge& charge) { return charge.share.resource == kCpu; }

}  // namespace

bool BundleHasRoom(const Core& core, const Bundle& bundle, const Need& need) {
  Shares shares;
  return PickFromBundle(core, bundle, need, shares);
}

Refusal RefusalOn(const Core& core, WorkId work, NodeId node) {
  if (!core.cluster.IsUsable(node)) return {Refusal::kNoUsableNode};
  Refusal refusal;
  for (const Need& need : core.DeclarationOf(work).held) {
    if (CanHandOut(core, work, node, need)) continue;
    const absl::InlinedVector<Amount, 8> free = FreeFor(core, work, node, need.resource);
    if (std::accumulate(free.begin(), free.end(), AmountSum()) < need.amount) return {Refusal::kBusy, need};
    Shares shares;
    const bool is_split = core.catalog->topology.resources.is_device(need.resource) &&
                          !PickDevices(need.resource, need.amount, {free.data(), free.size()}, shares);
    if (is_split || !refusal)
      refusal = {is_split ? Refusal::kSplitOverDevices : Refusal::kSplitOverBundles, need};
  }
  return refusal;
}

absl::InlinedVector<Amount, 8> FreeFor(const Core& core, WorkId work, NodeId node, ResourceId resource) {
  if (core.work[work].group == kNone) {
    const std::span<const Amount> devices = core.cluster.FreeByDevice(node, resource);
    if (devices.empty()) return {core.cluster.Free(node, resource)};
    return {devices.begin(), devices.end()};
  }
  absl::InlinedVector<Amount, 8> free;
  AnyBundleFor(core, work, node, [&](const Bundle& bundle) {
    for (const Stock& stock : bundle.stock) {
      if (stock.reserved.resource == resource) free.push_back(stock.free);
    }
    return false;
  });
  return free;
}

int64_t CopiesThatFit(const Core& core, WorkId work, NodeId node) {
  int64_t copies = INT64_MAX;
  for (const Need& need : core.DeclarationOf(work).held) {
    int64_t count = 0;
    Amount scraps = 0;
    for (const Amount free : FreeFor(core, work, node, need.resource)) {
      count += free / need.amount;
      scraps += free % need.amount;
    }
    if (scraps >= need.amount) return kNone;
    copies = std::min(copies, count);
  }
  return copies;
}

void ChargeWork(const Context& context, WorkId id, NodeId node) {
  Core& core = context.core;
  const WorkDeclaration& declared = core.DeclarationOf(id);
  Work& work = core.work[id];
  Charges charges;
  for (const Need& need : declared.held) {
    Shares shares;
    int32_t bundle = kNone;
    if (work.group == kNone) {
      core.cluster.Pick(node, {need}, shares);
    } else {
      bundle = declared.BundleOf(id);
      if (bundle == kAnyBundle) bundle = FirstBundleWithRoom(context, work.group, node, need);
      PickFromBundle(core, core.groups[work.group].bundles[bundle], need, shares);
    }
    for (const Share& share : shares) charges.push_back({share, bundle});
  }
  work.node = node;
  work.charges = std::move(charges);
  PostAll(core, id, true, [](const Charge&) { return true; });
}

void RefundWork(Core& core, WorkId id) {
  core.is_as_dumped = false;
  const bool cpu_is_lent = core.work[id].blocked > 0;
  PostAll(core, id, false, [&](const Charge& charge) { return !(cpu_is_lent && IsCpu(charge)); });
}

void LendCpu(Core& core, WorkId work) { PostAll(core, work, false, IsCpu); }

void ReclaimCpu(Core& core, WorkId work) { PostAll(core, work, true, IsCpu); }

void ReopenTies(Core& core) {
  for (const GroupId id : std::exchange(core.queue.lost_ties, {})) {
    core.groups[id].tried_at_version = kNone;
    core.cache.attempts_are_stale = true;
  }
}

void NoteClusterChange(Core& core) {
  core.queue.lost_ties.clear();
  ++core.queue.version;
  core.cache.attempts_are_stale = true;
}

}  // namespace pgsim::sim
