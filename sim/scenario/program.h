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
#include "sim/ray/core/catalog.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

using PlanId = DeclarationId;
// Each script is one thread of the job or parent that runs it.
using ScriptId = ThreadId;

inline constexpr ScriptId kRootScript{0};

struct Subject {
  SubjectKind kind = SubjectKind::kWork;
  int32_t owner = kNone;  // The group of a bundle, the ranking of a rank, or the host of a host job.
  int32_t index = kNone;

  // For a group or a bundle.
  GroupId group() const { return GroupId(kind == SubjectKind::kBundle ? owner : index); }
  WorkId work() const { return WorkId(index); }
  NodeId node() const { return NodeId(index); }
  HostId host() const { return HostId(owner); }
};

// Consecutive subjects, from `first`.
struct SubjectRange {
  Subject first;
  int32_t count = 1;
};

using Selection = std::vector<SubjectRange>;

std::vector<Subject> Flatten(const Selection& selection);

struct GroupPlan : GroupDeclaration {
  const Step* step = nullptr;
  ScriptId script = kNone;
  GroupId id = kNone;
  std::vector<NodeId> starts_on;  // For each bundle, if the group is there from the start.
  int32_t pinned_to_caller = 0;   // So many bundles are, where the caller need not be on the head.

  const GroupStep& spec() const { return std::get<GroupStep>(step->action); }
};

// One step's tasks, actors or jobs.
struct WorkPlan : WorkDeclaration {
  const Step* step = nullptr;
  ScriptId script = kNone;
  bool numbered = false;
  bool is_optional =
      false;  // Its caller takes what it can get, so a copy that waits or is lost is no failure.
  std::optional<Subject> beside_rank;
  std::optional<Time> duration;
  std::vector<ScriptId> bodies;  // For each copy; empty if it has no steps.

  const WorkStep& spec() const { return std::get<WorkStep>(step->action); }
  ScriptId BodyOf(WorkId work) const { return bodies.empty() ? kNone : bodies[work - first]; }
  bool IsInstant() const { return kind == WorkKind::kTask && bodies.empty() && !duration; }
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
  kAction,
  // `members` are scripts.
  kFork,
  // `members` is one group, expectation or ranking.
  kCreateGroup,
  kExpect,
  kRank,
  kWait,
  kSleep,
};

struct Instruction {
  Op op = Op::kWait;
  Action action = Action::kRemoveGroup;  // For kAction.
  const Step* step = nullptr;
  std::vector<int32_t> members;
  Selection awaited;
  Time duration = 0;
  HostId host = kNone;  // Of its members, if they are host jobs.

  bool joins_burst = false;  // It follows the step before it without a pause.
  bool goes_on = false;      // A call follows in its burst that it could come too late for.

  bool Is(Action wanted) const { return op == Op::kAction && action == wanted; }
  // For kSubmit and kAction.
  Subject SubjectOf(int32_t member) const {
    return {op == Op::kSubmit ? SubjectKind::kWork : TraitsOf(action).acts_on, host, member};
  }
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

// The catalog points into `groups` and `plans`.
struct Program : Catalog {
  std::shared_ptr<const Scenario> scenario;
  int32_t initial_nodes = 0;
  std::vector<const NodeSpec*> node_specs;  // For each node.
  std::vector<const NodeSpec*> pool_specs;  // For each pool.

  std::vector<HostPlan> hosts;
  std::map<NodeId, Tenancy> tenancies;
  // For each node, the first on its machine. Empty if every node has a machine to itself.
  std::vector<NodeId> machine_mates;
  std::deque<Step> watch_steps;

  std::deque<GroupPlan> groups;
  std::deque<WorkPlan> plans;
  std::vector<RankingPlan> rankings;
  std::vector<Expectation> expectations;
  std::vector<const Step*> expect_steps;
  IdVector<ScriptId, ScriptPlan> scripts;
  std::vector<ScriptId> impatient_scripts;  // With a wait that lasts only until rest.
  bool has_own_expectations = false;
  bool has_chosen_addresses = false;
  bool is_weightless = false;  // It asks for nothing, so no test of free room applies.
  WorkId entrypoint = kNone;   // The actor that stands for the driver, if that holds resources.
  NodeId node_to_lose = kNone;
  std::vector<const Step*> loss_moments;  // Null stands for the end of the run.
  Time horizon = static_cast<Time>(kMaxClockSeconds) * kSecond;
  int64_t bundle_count = 0;

  const WorkPlan& PlanOf(WorkId work) const { return static_cast<const WorkPlan&>(DeclarationOf(work)); }
  // The job or parent that submits it; kNone for the scenario itself.
  WorkId OwnerOf(WorkId work) const { return scripts[PlanOf(work).script].owner; }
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

// Whether some call can come before an earlier one is through.
bool HasRacingCalls(const Program& program);
// Whether some driver takes what it can get.
bool HasLoops(const Program& program);

Time ToTime(double seconds);
double ToSeconds(Time time);

}  // namespace pgsim::sim
