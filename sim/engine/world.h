// Everything that changes during a run. It is plain data, so a search can copy it and branch.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/inlined_vector.h"
#include "sim/model/cluster.h"
#include "sim/model/order.h"
#include "sim/placement/bundle_policy.h"
#include "sim/placement/work_policy.h"
#include "sim/scenario/program.h"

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
  kFresh,      // New or woken, and tried in order.
  kBackedOff,  // It failed, and is tried again at some moment.
  kSpinning,   // It lost bundles, and is tried without pause ahead of all others.
  kParked,     // Infeasible; only a joining node wakes it.
};

struct Group {
  GroupId plan = kNone;
  GroupState state = GroupState::kNotSubmitted;
  Queueing queueing = Queueing::kNo;
  bool failed_precondition = false;
  // A retry on an unchanged cluster breaks ties as before, so it is not made.
  int64_t tried_at_version = kNone;
  Attempt last_failure;  // For explanations. If it is kPlaced, a node refused its `stuck_bundle`.
  std::vector<Bundle> bundles;
  std::vector<int32_t> placed;       // Bundles that hold resources, by node and then index.
  std::vector<Order> charge_orders;  // One for each resource that index -1 work has been charged for.
  Time submitted_at = kNever;
  Time created_at = kNever;

  std::span<const int32_t> PlacedOn(NodeId node) const;
  // For each bundle.
  std::vector<NodeId> Nodes() const;
};

enum class WorkState : uint8_t { kNotSubmitted, kPending, kRunning, kFinished, kDead, kRejected };

// Why work died, or last lost its worker.
enum class Cause : uint8_t {
  kNone,
  kKilled,
  kGroupRemoved,
  kJobEnded,
  kOwnerEnded,
  kOwnerDied,
  kNodeDied,
  kPreempted,  // Its node died while draining.
  kUnschedulable,
};

constexpr bool IsOnPurpose(Cause cause) { return cause >= Cause::kKilled && cause <= Cause::kOwnerEnded; }

struct Charge {
  Share share;
  int32_t bundle = kNone;  // kNone: the node's own resources.
};

using Charges = absl::InlinedVector<Charge, 2>;

struct Work {
  WorkState state = WorkState::kNotSubmitted;
  Cause cause = Cause::kNone;
  bool answered = false;  // Whether a wait for it would return.
  bool in_line = false;
  bool jostled = false;  // It has lost its turn among the jostled work at the front of its line.
  int32_t blocked = 0;   // Its scripts that are waiting. A blocked task has given its CPU back.
  int32_t losses = 0;
  int32_t retries_used = 0;
  bool woke = false;  // Whether it has taken its CPU back since it started.
  GroupId group = kNone;
  NodeId node = kNone;       // Where it runs, or last ran.
  NodeId queued_at = kNone;  // kNone while no node is feasible.
  WorkId previous = kNone;
  WorkId next = kNone;
  int64_t ticket = 0;  // The order of submission.
  Time submitted_at = kNever;
  Time started_at = kNever;
  Time ends_at = kNever;
  Charges charges;  // What it holds, or last held.

  bool IsActive() const { return state == WorkState::kPending || state == WorkState::kRunning; }
};

// Work of one class waits first in, first out.
struct LineKey {
  GroupId group = kNone;
  int32_t bundle = kAnyBundle;
  NodeId node = kNone;
  int32_t work_class = kNone;

  friend auto operator<=>(const LineKey&, const LineKey&) = default;
};

struct Line {
  WorkId head = kNone;
  WorkId tail = kNone;
  int32_t size = 0;
  bool start_is_due = false;
  bool move_is_due = false;
};

enum class ScriptState : uint8_t {
  kIdle,
  kRunnable,
  kBusy,      // The members or strands of its last step are under way.
  kWaiting,   // In a `wait`.
  kWaking,    // Its wait is over, and its task has yet to take its CPU back.
  kSleeping,  // In an `advance`.
  kSettling,  // Its next step comes after the instant tasks that it started.
};

struct Script {
  ScriptState state = ScriptState::kIdle;
  int32_t next = 0;
  int32_t outstanding = 0;  // Members, strands or awaited things.
  int32_t instants = 0;
  Time wakes_at = kNever;
};

enum class Awaited : uint8_t { kWork, kAnyBundle, kWholeGroup };

struct Wait {
  Awaited kind = Awaited::kWork;
  int32_t target = kNone;
  ScriptId script = kNone;

  friend auto operator<=>(const Wait&, const Wait&) = default;
};

enum class EventKind : uint8_t {
  kStep,      // The script `subject` takes its next step.
  kMember,    // Its current step acts on `member`.
  kFinish,    // The work `subject` ends.
  kResubmit,  // It is submitted again after losing its worker or its node.
  kAttempt,   // The group `subject` is tried.
  kBoot,      // The node `subject`, which the autoscaler started, joins.
  kStart,     // The head of `line` starts where it waits.
  kMove,      // It leaves for another node.
};

struct Event {
  EventKind kind = EventKind::kStep;
  int32_t subject = kNone;
  int32_t member = kNone;
  LineKey line;
};

struct Timer {
  Time at = 0;
  EventKind kind = EventKind::kFinish;
  int32_t subject = kNone;

  friend auto operator<=>(const Timer&, const Timer&) = default;
};

// What may happen now, in any order.
struct Agenda {
  // A node hands freed resources to its own queue before it tells anyone, so these come first.
  std::vector<Event> starts;
  std::vector<Event> others;
  std::vector<GroupId> attempts;
  // A child's result reaches its parent about when its CPU is freed, so waking races with the starts too.
  std::vector<ScriptId> wakes;

  size_t size() const {
    return wakes.size() + (starts.empty() ? others.size() + attempts.size() : starts.size());
  }
  Event operator[](size_t position) const;
  Event Take(size_t position);
};

struct GroupQueue {
  std::vector<GroupId> fresh;
  std::vector<GroupId> backed_off;
  std::vector<GroupId> spinning;
  std::vector<GroupId> parked;
  std::vector<GroupId> lost_ties;  // Failed since the last change, after meeting a tie.
  int64_t version = 0;             // Counts changes to the nodes and their free amounts.
  bool attempts_are_stale = false;
};

struct Rank {
  WorkId work = kNone;
  int32_t local_rank = 0;
  int32_t node_rank = 0;
};

struct ScaledNode {
  bool is_booting = false;
  Time idle_since = kNever;
};

// Nodes that the autoscaler started together, and what it then had room for.
struct ScaleUp {
  Time at = 0;
  std::vector<NodeId> nodes;
  std::vector<GroupId> groups;
  std::vector<WorkId> work;
};

struct World {
  explicit World(const Program& source);

  const Program* program;
  Time now = 0;
  bool started = false;
  bool reached_horizon = false;

  Cluster cluster;
  std::vector<int32_t> occupants;  // Bundles and running work on each node.
  std::vector<NodeId> draining;
  std::vector<ScaledNode> scaled;  // For each node, if there is an autoscaler.
  std::vector<ScaleUp> scale_ups;
  NodeKeys keys;
  Order addresses{ChoiceKind::kAddressOrder};
  std::vector<int32_t> resource_ranks;

  // One for each plan, and one more whenever a restarted parent makes its group again.
  std::vector<Group> groups;
  std::vector<GroupId> latest_group;  // For each plan.
  GroupQueue queue;

  std::vector<Work> work;
  absl::btree_map<LineKey, Line> lines;  // None is empty.
  int64_t next_ticket = 0;
  // By node and class, for tasks that take a node's own CPUs.
  absl::btree_map<std::pair<NodeId, int32_t>, int32_t> running_tasks;
  // Where room has appeared that work queued elsewhere has yet to hear of.
  std::vector<std::pair<GroupId, NodeId>> freed;

  std::vector<Script> scripts;
  absl::btree_set<Wait> waits;
  absl::btree_set<Timer> timers;
  std::vector<std::vector<Rank>> rankings;
  Agenda agenda;

  void Occupy(NodeId node) {
    ++occupants[node];
    if (!scaled.empty()) scaled[node].idle_since = kNever;
  }
  const GroupPlan& GroupPlanOf(GroupId group) const { return program->groups[groups[group].plan]; }
  LineKey LineOf(WorkId id, NodeId node) const {
    const WorkPlan& plan = program->PlanOf(id);
    return {work[id].group, plan.BundleOf(id), node, plan.work_class};
  }
  // The instruction that a busy, waiting or sleeping script is in.
  const Instruction& CurrentInstruction(ScriptId script) const {
    return program->scripts[script].instructions[scripts[script].next - 1];
  }
};

const char* NameOf(GroupState state);
const char* NameOf(WorkState state);

// As a clause: "its node died".
const char* Describe(Cause cause);

// In ascending order.
std::vector<int> GpuIdsOf(const Work& work);
std::vector<int> GpuIdsOf(const Bundle& bundle);

}  // namespace pgsim::sim
