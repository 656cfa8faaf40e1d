// Ray's model between two events. It is plain data, so a search can copy it and branch.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "sim/ray/core/catalog.h"
#include "sim/ray/core/group_state.h"
#include "sim/ray/core/work_state.h"
#include "sim/ray/placement/work_policy.h"

namespace pgsim::sim {

// A group or a piece of work. Exactly one id is set.
struct Party {
  GroupId group = kNone;
  WorkId work = kNone;

  friend auto operator<=>(const Party&, const Party&) = default;
};

struct Waiter {
  WorkId caller = kNone;
  ThreadId thread = kNone;

  friend auto operator<=>(const Waiter&, const Waiter&) = default;
};

// A task's or job's end or an actor's answer; `pg.ready()`; or `pg.wait()`.
enum class Awaited : uint8_t { kWork, kAnyBundle, kWholeGroup };

struct WaitTarget {
  Awaited kind = Awaited::kWork;
  Party party;

  friend auto operator<=>(const WaitTarget&, const WaitTarget&) = default;
};

enum class WaitEnd : uint8_t { kNotYet, kAnswered, kRaised, kTimedOut };

struct Wait {
  int32_t needed = 0;
  int32_t unanswered = 0;
  bool ends_at_error = true;
  bool lends_cpu = false;
  bool goes_on = false;            // See Caller.
  WaitEnd end = WaitEnd::kNotYet;  // Set while a task has yet to take its CPU back.
  Time deadline = kNever;
};

enum class EventKind : uint8_t {
  kFinish,    // The work ends.
  kResubmit,  // It is submitted again after losing its worker or its node.
  kArrive,    // It reaches the raylet that decides for it.
  kRelease,   // Its node takes back what it held.
  kAttempt,   // The group is tried.
  kBoot,      // The node, which the autoscaler started, joins.
  kStart,     // The head of the lease queue starts where it waits.
  kMove,      // It leaves for another node.
  kTimeout,   // The thread of the work stops waiting.
  kWake,      // Its wait is over, and its task takes its CPU back.
};

// The ids that an event does not use are unset.
struct Event {
  EventKind kind = EventKind::kFinish;
  WorkId work = kNone;
  ThreadId thread = kNone;
  LeaseKey at;  // A lease queue, or only a group or a node.

  friend auto operator<=>(const Event&, const Event&) = default;
};

struct Timer {
  Time at = 0;
  Event event;

  friend auto operator<=>(const Timer&, const Timer&) = default;
};

// What may happen now, in any order.
struct Agenda {
  // A child's result reaches its parent about when its CPU is freed, so waking races with the starts too.
  std::vector<Event> wakes;
  // A node hands freed resources to its own queue before it tells anyone, so these come before the others.
  std::vector<Event> starts;
  std::vector<Event> others;
};

// The copies of one declaration that are in flight.
struct Flight {
  ThreadId thread = kNone;
  DeclarationId declaration = kNone;
  int32_t left = 0;
  int32_t in_order = 0;  // So many must arrive before the thread's later actors can.
  bool is_open = false;  // Its arrivals are on the agenda.
};

struct ScaledNode {
  bool is_booting = false;
  Time idle_since = kNever;
};

// All that decides what Ray does next. A search hashes every field.
struct State {
  Cluster cluster;
  Time now = 0;
  NodeId driver_node = kHead;
  // Nothing has been freed and no node has joined since a live cluster's groups were restored.
  bool is_as_dumped = false;
  std::vector<NodeId> draining;
  std::vector<ScaledNode> scaled;  // For each node, if there is an autoscaler.
  NodeKeys keys;
  std::vector<int32_t> resource_ranks;

  IdVector<GroupId, Group> groups;
  GroupQueue queue;

  IdVector<WorkId, Work> work;
  absl::btree_map<LeaseKey, LeaseQueue> leases;  // None is empty.
  int64_t next_ticket = 0;
  std::vector<Flight> flights;  // In the order of the calls.
  // Where room has appeared that work queued elsewhere has yet to hear of.
  std::vector<std::pair<GroupId, NodeId>> freed;

  absl::btree_map<Waiter, Wait> waits;
  absl::btree_set<std::pair<WaitTarget, Waiter>> awaited;
  absl::btree_set<Timer> timers;
  Agenda agenda;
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

// Spares only retries that would fail.
struct RetryFilter {
  std::vector<Cohort> cohorts;
  std::vector<int32_t> vacant;  // Cohorts without members.
  std::map<const GroupRequest*, int32_t, RequestLess> cohort_of;
  std::vector<int32_t> slot_of;  // For each group, its cohort.

  bool is_on() const { return !cohorts.empty(); }
};

// Children are listed through their ids.
struct Kin {
  WorkId last_child = kNone;
  WorkId older_sibling = kNone;
};

// What follows from the state, and is kept only to spare working it out.
struct Cache {
  std::vector<int32_t> occupants;  // Bundles and running work on each node.
  // By node and class, for tasks that take a node's own CPUs.
  absl::btree_map<std::pair<NodeId, int32_t>, int32_t> running_tasks;
  // Only for a policy that reads them: each node's classes of GPU bundles, and how many bundles have each.
  std::vector<GpuClasses> gpu_classes;
  absl::btree_map<std::pair<NodeId, GpuClasses>, int32_t> gpu_class_counts;
  IdVector<WorkId, Kin> kin;                                      // Empty until some work has an owner.
  absl::btree_set<std::pair<WorkId, GroupId>> groups_by_creator;  // The live ones that work has made.

  int32_t lingering = 0;
  absl::btree_set<Party> unheard;  // All with `unheard_for`, and some that have lost it.
  std::vector<GroupId> fresh_groups;
  std::vector<NodeId> fresh_nodes;  // Where those have bundles, with `is_fresh_node` to match.
  std::vector<bool> is_fresh_node;

  std::vector<GroupId> attempts;  // The groups that may be tried next.
  bool attempts_are_stale = false;
  // With more backed off than this, retries are filtered until all have left. Fewer are cheap to try, and a
  // trace then shows each retry as Ray makes it.
  int32_t most_retried_blindly = 32;
  RetryFilter retry_filter;
};

struct Core : State {
  // The catalog must outlive it. No node has joined yet.
  explicit Core(const Catalog& declared);

  const Catalog* catalog;
  std::shared_ptr<Catalog> own_catalog;  // Once it has declared something itself; shared until it does again.
  Cache cache;

  // Makes room for what the catalog has gained.
  void Grow();

  const WorkDeclaration& DeclarationOf(WorkId id) const { return catalog->DeclarationOf(id); }
  const GroupDeclaration& DeclarationOf(GroupId id) const {
    return *catalog->declared_groups[groups[id].origin];
  }
  GroupId LatestOf(GroupId origin) const { return groups[origin].latest; }
  LeaseKey LeaseKeyOf(WorkId id, NodeId node) const {
    const WorkDeclaration& declared = DeclarationOf(id);
    return {work[id].group, declared.BundleOf(id), node, declared.scheduling_class};
  }
  NodeId NodeOfCaller(WorkId caller) const { return caller == kNone ? driver_node : work[caller].node; }
  // Never reaches kNever, however many long durations follow one another.
  Time TimeAfter(Time duration) const { return std::min(now, kNever - 1 - duration) + duration; }
  void Occupy(NodeId node) {
    ++cache.occupants[node];
    if (!scaled.empty()) scaled[node].idle_since = kNever;
  }
};

inline bool IsWaiting(const Core& core, const Party& party) {
  return party.group != kNone ? IsWaiting(core.groups[party.group])
                              : core.work[party.work].state == WorkState::kPending;
}

}  // namespace pgsim::sim
