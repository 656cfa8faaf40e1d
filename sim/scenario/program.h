// A scenario made ready to run: names resolved, amounts fixed, and the steps of a job or parent repeated for
// each of its copies. It never changes, so any number of runs share one.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/limits.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/topology.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

class Policy;

using PlanId = int32_t;
using ScriptId = int32_t;

inline constexpr ScriptId kRootScript = 0;
inline constexpr int32_t kAnyBundle = -1;
inline constexpr int32_t kUnlimited = -1;

enum class SubjectKind : uint8_t { kGroup, kBundle, kWork, kRank, kNode, kHostJob };

struct Subject {
  SubjectKind kind = SubjectKind::kWork;
  int32_t owner = kNone;  // The group of a bundle, the ranking of a rank, or the host of a host job.
  int32_t index = kNone;
};

// Consecutive subjects, from `first`.
struct SubjectRange {
  Subject first;
  int32_t count = 1;
};

using Selection = std::vector<SubjectRange>;

std::vector<Subject> Flatten(const Selection& selection);

struct GroupPlan {
  std::string name;
  const Step* step = nullptr;
  ScriptId script = kNone;
  GroupRequest request;
  std::vector<Quantities> written;  // For each shape.
  std::vector<NodeId> starts_on;    // For each bundle, if the group is there from the start.
  WorkId ends_with = kNone;         // The job or detached actor whose end removes it.
  std::vector<PlanId> users;        // The work aimed at it.
  std::optional<Rejection> rejection;
  const Precondition* precondition = nullptr;

  const GroupStep& spec() const { return std::get<GroupStep>(step->action); }
};

// One step's tasks, actors or jobs: the work `first`, `first + 1`, ...
struct WorkPlan {
  std::string name;
  const Step* step = nullptr;
  ScriptId script = kNone;
  WorkKind kind = WorkKind::kTask;
  WorkId first = kNone;
  int32_t count = 1;
  bool numbered = false;

  // The first chooses the node and the second is allocated. They differ for an actor that declares nothing.
  Demand placement;
  Demand held;

  GroupId group = kNone;
  int32_t bundle_index = kAnyBundle;
  bool each_bundle = false;
  bool captures = false;

  WorkPolicy policy = WorkPolicy::kDefault;
  NodeId target = kNone;
  bool beside_caller = false;
  std::optional<Subject> beside_rank;
  Affinity affinity;
  std::vector<FilterId> filters;  // Its selector, then the fallbacks.
  FilterId preferred = kAnyNode;
  bool pinned_by_label = false;  // Its selector names node ids.

  int32_t work_class = kNone;  // Work of one class waits in one line.
  int32_t depth = 0;
  int32_t retries = 0;
  bool detached = false;
  std::optional<Time> duration;
  std::optional<Time> request_timeout;  // Of a loop, whose copies are asked for one after another.
  std::vector<ScriptId> bodies;         // For each copy; empty if it has no steps.
  std::optional<Rejection> rejection;

  const WorkStep& spec() const { return std::get<WorkStep>(step->action); }
  int32_t BundleOf(WorkId work) const { return each_bundle ? work - first : bundle_index; }
  ScriptId BodyOf(WorkId work) const { return bodies.empty() ? kNone : bodies[work - first]; }
  bool IsInstant() const { return kind == WorkKind::kTask && bodies.empty() && !duration; }
  bool HasHardAffinity() const { return policy == WorkPolicy::kAffinity && !affinity.soft; }
};

struct RankingPlan {
  std::string name;
  const RankStep* spec = nullptr;
  std::vector<WorkId> workers;
  WorkId anchor = kNone;
};

struct Assertion {
  const AssertionSpec* spec = nullptr;
  Selection subjects;
  std::vector<NodeId> nodes;
};

// An `expect` step, as one copy of a job or parent sees it.
struct Expectation {
  int32_t source = kNone;   // In Program::expect_steps.
  ScriptId script = kNone;  // kNone for what a host watches.
  std::vector<Assertion> assertions;
};

enum class Op : uint8_t {
  // These act on each of `members`, in any order.
  kSubmit,
  kRemoveGroup,
  kKillActor,
  kAddNode,
  kKillNode,
  kDrainNode,
  kStartHostJob,
  kStopHostJob,
  // `members` are scripts.
  kFork,
  // `members` is one group, expectation or ranking.
  kCreateGroup,
  kExpect,
  kRank,
  kWait,
  kSleep,
};

constexpr bool IsOnHostJobs(Op op) { return op == Op::kStartHostJob || op == Op::kStopHostJob; }

struct Instruction {
  Op op = Op::kWait;
  const Step* step = nullptr;
  std::vector<int32_t> members;
  Selection awaited;
  Time duration = 0;
  HostId host = kNone;  // Of its members, if they are host jobs.
};

// Steps that run in order: the scenario's, a job's or a parent's, or one strand of a `concurrent`.
struct ScriptPlan {
  std::vector<Instruction> instructions;
  WorkId owner = kNone;     // The job or parent that runs it.
  ScriptId parent = kNone;  // For a strand, the script that forked it.
  bool may_block = false;
};

inline constexpr double kDefaultBootSeconds = 60;
inline constexpr double kDefaultIdleSeconds = 300;

// Nodes of one type that the autoscaler may start and stop.
struct Pool {
  const NodeSpec* spec = nullptr;
  std::vector<NodeId> nodes;  // All that it could come to use.
  Time boot_time = 0;
  Time idle_timeout = 0;
};

struct HostPlan {
  const HostSpec* spec = nullptr;
  std::vector<Tenant> tenants;
  std::vector<HostJobId> first_copy;  // For each tenant: the first that its step made.
  std::vector<Ownership> owners;      // At the start.
  std::vector<NodeId> nodes;
  std::vector<int32_t> watches;  // Expectations, judged whenever a job or a node gets GPUs here.
};

// Where a node runs.
struct Tenancy {
  HostId host = kNone;
  HostJobId job = kNone;
};

struct Program {
  std::shared_ptr<const Scenario> scenario;
  Topology topology;
  std::shared_ptr<const Policy> policy;  // Null where Ray's own method places the bundles.
  NodeId initial_nodes = 0;
  std::vector<const NodeSpec*> node_specs;  // For each node.
  std::vector<Pool> pools;                  // Empty without an autoscaler.
  std::vector<int32_t> pool_of;             // For each node, with one.
  // Address resources of nodes without an `ip`, where their order can matter.
  std::vector<ResourceId> unknown_addresses;

  std::vector<HostPlan> hosts;
  std::map<NodeId, Tenancy> tenancies;
  // For each node, the first on its machine. Empty if every node has a machine to itself.
  std::vector<NodeId> machine_mates;
  std::deque<Step> watch_steps;

  std::vector<GroupPlan> groups;
  std::vector<WorkPlan> plans;
  std::vector<PlanId> plan_of;  // For each piece of work.
  std::vector<PlanId> loops;    // Those with a request timeout.
  std::vector<RankingPlan> rankings;
  std::vector<Expectation> expectations;
  std::vector<const Step*> expect_steps;
  std::vector<ScriptPlan> scripts;
  WorkId entrypoint = kNone;  // The actor that stands for the driver, if that holds resources.
  int32_t dumped_steps = 0;   // The scenario's own steps, up to the last that a live cluster left waiting.
  NodeId node_to_lose = kNone;
  std::vector<const Step*> loss_moments;  // Null stands for the end of the run.
  Time horizon = static_cast<Time>(kMaxClockSeconds) * kSecond;
  int64_t bundle_count = 0;

  WorkId work_count() const { return static_cast<WorkId>(plan_of.size()); }
  const WorkPlan& PlanOf(WorkId work) const { return plans[plan_of[work]]; }
  // The job or parent that submits it; kNone for the scenario itself.
  WorkId OwnerOf(WorkId work) const { return scripts[PlanOf(work).script].owner; }
  const std::string& NodeName(NodeId node) const { return topology.nodes[node].name; }
  Tenancy TenancyOf(NodeId node) const;
  // Equal for nodes on one machine. That of a declared host is its id.
  int32_t MachineOf(NodeId node) const;
  // Whether a task or an actor runs the script, or made the job that does.
  bool IsInsideWorker(ScriptId script) const;
  std::string WorkName(WorkId work) const;
  std::string NameOf(const Subject& subject) const;
  // Nodes, bundles and work together: a measure of what one state costs.
  int64_t size() const { return topology.node_count() + bundle_count + work_count(); }
};

Time ToTime(double seconds);
double ToSeconds(Time time);

}  // namespace pgsim::sim
