// Everything that changes during a run. It is plain data, so a search can copy it and branch.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "sim/ray/core/group_state.h"
#include "sim/ray/core/work_state.h"
#include "sim/ray/cluster/cluster.h"
#include "sim/ray/cluster/order.h"
#include "sim/ray/placement/work_policy.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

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
  kRequest,   // Its loop asks for it.
  kTimeout,   // Its loop stops waiting for it, and asks anew.
  kHostStep,  // The script of the job `member` on the host `subject` takes a step.
  kAttempt,   // The group `subject` is tried.
  kBoot,      // The node `subject`, which the autoscaler started, joins.
  kStart,     // The head of `line` starts where it waits.
  kMove,      // It leaves for another node.
};

struct Event {
  EventKind kind = EventKind::kStep;
  int32_t subject = kNone;
  int32_t member = kNone;
  LeaseKey line;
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

// A group or a piece of work. Exactly one id is set.
struct Party {
  GroupId group = kNone;
  WorkId work = kNone;

  friend auto operator<=>(const Party&, const Party&) = default;
};

enum class LossPhase : uint8_t { kWatching, kDue, kOver };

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
  // Only for a policy that reads them: each node's classes of GPU bundles, and how many bundles have each.
  std::vector<uint64_t> gpu_classes;
  absl::btree_map<std::pair<NodeId, uint64_t>, int32_t> gpu_class_counts;

  std::vector<Work> work;
  absl::btree_map<LeaseKey, LeaseQueue> lines;  // None is empty.
  int64_t next_ticket = 0;
  // By node and class, for tasks that take a node's own CPUs.
  absl::btree_map<std::pair<NodeId, int32_t>, int32_t> running_tasks;
  // Where room has appeared that work queued elsewhere has yet to hear of.
  std::vector<std::pair<GroupId, NodeId>> freed;

  std::vector<Host> hosts;

  std::vector<Script> scripts;
  absl::btree_set<Wait> waits;
  absl::btree_set<Timer> timers;
  std::vector<std::vector<Rank>> rankings;
  Agenda agenda;
  int32_t loss_moment = kNone;  // In Program::loss_moments, until the node is lost.
  LossPhase loss_phase = LossPhase::kWatching;
  bool lost_node_early = false;

  NodeId DriverNode() const { return program->entrypoint == kNone ? kHead : work[program->entrypoint].node; }
  // The job or parent that made it; kNone for the scenario itself.
  WorkId MakerOf(const Party& party) const {
    return party.work != kNone ? program->OwnerOf(party.work)
                               : program->scripts[GroupPlanOf(party.group).script].owner;
  }
  void Occupy(NodeId node) {
    ++occupants[node];
    if (!scaled.empty()) scaled[node].idle_since = kNever;
  }
  const GroupPlan& GroupPlanOf(GroupId group) const { return program->groups[groups[group].plan]; }
  LeaseKey LeaseKeyOf(WorkId id, NodeId node) const {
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
std::vector<int> DeviceIndexesOf(const Work& work, ResourceId resource);
std::vector<int> DeviceIndexesOf(const Bundle& bundle, ResourceId resource);
inline std::vector<int> GpuIdsOf(const Work& work) { return DeviceIndexesOf(work, kGpu); }
inline std::vector<int> GpuIdsOf(const Bundle& bundle) { return DeviceIndexesOf(bundle, kGpu); }

}  // namespace pgsim::sim
