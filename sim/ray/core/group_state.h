// What changes about placement groups during a run.
#pragma once

#include <map>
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
  GroupId plan = kNone;
  GroupState state = GroupState::kNotSubmitted;
  Queueing queueing = Queueing::kNo;
  bool failed_precondition = false;
  bool left_waiting = false;     // It was removed while it waited for room.
  bool was_rescheduled = false;  // For explanations.
  // A retry on an unchanged cluster breaks ties as before, so it is not made.
  int64_t tried_at_version = kNone;
  int32_t cohort = kNone;  // While it is backed off in a crowd.
  Attempt last_failure;    // For explanations. If it is kPlaced, a node refused its `stuck_bundle`.
  std::vector<Bundle> bundles;
  std::vector<int32_t> placed;       // Bundles that hold resources, by node and then index.
  std::vector<Order> charge_orders;  // One for each resource that index -1 work has been charged for.
  Time submitted_at = kNever;
  Time created_at = kNever;

  bool HoldsBundles() const { return state == GroupState::kCreated || state == GroupState::kRescheduling; }
  std::span<const int32_t> PlacedOn(NodeId node) const;
  // For each bundle.
  std::vector<NodeId> Nodes() const;
};

// Backed-off groups that ask for the same.
struct Cohort {
  const GroupRequest* request = nullptr;
  std::vector<GroupId> members;
  int32_t feasible_at = kNone;       // The cluster's departures when a member last failed for lack of room.
  int64_t tried_at_version = kNone;  // The latest of any member.
  GroupId sure_failure = kNone;      // A member that failed then, and met no tie.
};

struct RequestLess {
  bool operator()(const GroupRequest* a, const GroupRequest* b) const;
};

// It only spares retries that would fail, so a search need not tell states apart by it.
struct RetryFilter {
  std::vector<Cohort> cohorts;
  std::vector<int32_t> vacant;  // Cohorts without members.
  std::map<const GroupRequest*, int32_t, RequestLess> cohort_of;
};

struct GroupQueue {
  std::vector<GroupId> fresh;
  std::vector<GroupId> backed_off;
  std::vector<GroupId> spinning;
  std::vector<GroupId> parked;
  std::vector<GroupId> lost_ties;  // Failed since the last change, after meeting a tie.
  int64_t version = 0;             // Counts changes to the nodes and their free amounts.
  bool attempts_are_stale = false;
  // With more backed off than this, they form a crowd until all have left. Fewer are cheap to try, and a
  // trace then shows each retry as Ray makes it.
  int32_t most_retried_blindly = 32;
  RetryFilter retry_filter;

  bool filters_retries() const { return !retry_filter.cohorts.empty(); }
};

}  // namespace pgsim::sim
