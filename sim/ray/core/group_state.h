// What changes about placement groups during a run.
#pragma once

#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/order.h"
#include "sim/ray/placement/bundle_policy.h"

namespace pgsim::sim {

// What a bundle reserved on its node, and what work has left of it.
struct Stock {
  Share reserved;
  Amount free = 0;
};

struct Bundle {
  NodeId node = kNone;
  absl::InlinedVector<Stock, 2> stock;  // In ascending order of resource, then device.
};

enum class GroupState : uint8_t { kNotSubmitted, kPending, kCreated, kRescheduling, kRemoved, kRejected };

// Where an unplaced group waits.
enum class Queueing : uint8_t {
  kNo,
  kFresh,       // New or woken, and tried in order.
  kBackedOff,   // It failed, and is tried again at some moment.
  kSpinning,    // It lost bundles, and is tried without pause ahead of all others.
  kParked,      // Infeasible; only a joining node wakes it.
  kHeldUnseen,  // A live cluster has no room for it, where its dump shows some. It is never tried again.
};

struct Group {
  GroupId origin =
      kNone;  // The id that it was declared with. Each time that it is made again, it gets a new one.
  GroupId latest = kNone;  // Of those with this id as their origin.
  WorkId creator = kNone;
  GroupState state = GroupState::kNotSubmitted;
  Queueing queueing = Queueing::kNo;
  bool left_waiting = false;  // It was removed while it waited for room.
  bool seen_waiting = false;  // On the live cluster that the run began as.
  bool is_fresh = false;      // Raylets may not have heard of its bundles on other nodes.
  ThreadId unheard_for =
      kNone;  // The GCS may not know that it is removed when this thread next makes a group.
  // A retry on an unchanged cluster breaks ties as before, so it is not made.
  int64_t tried_at_version = kNone;
  std::vector<Bundle> bundles;
  std::vector<NodeId> pins;     // See call::CreateGroup.
  std::vector<int32_t> placed;  // Bundles that hold resources, by node and then index.
  std::vector<Order<int32_t>>
      charge_orders;  // One for each resource that index -1 work has been charged for.
  Time submitted_at = kNever;
  Time created_at = kNever;

  bool HoldsBundles() const { return state == GroupState::kCreated || state == GroupState::kRescheduling; }
  std::span<const int32_t> PlacedOn(NodeId node) const;
  // For each bundle.
  std::vector<NodeId> Nodes() const;
};

struct GroupQueue {
  std::vector<GroupId> fresh;
  std::vector<GroupId> backed_off;
  std::vector<GroupId> spinning;
  std::vector<GroupId> parked;
  std::vector<GroupId> lost_ties;  // Failed since the last change, after meeting a tie.
  int64_t version = 0;             // Counts changes to the nodes and their free amounts.
};

const char* NameOf(GroupState state);
inline bool IsWaiting(const Group& group) { return group.queueing != Queueing::kNo; }

// In ascending order.
std::vector<int> DeviceIndexesOf(const Bundle& bundle, ResourceId resource);
inline std::vector<int> GpuIdsOf(const Bundle& bundle) { return DeviceIndexesOf(bundle, kGpu); }

}  // namespace pgsim::sim
