#include "sim/check/search/what_if.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/check/judge/lifetimes.h"
#include "sim/check/judge/run.h"
#include "sim/check/search/check.h"
#include "sim/check/search/symmetry.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

template <typename Action>
bool Is(const Step& step) {
  return std::holds_alternative<Action>(step.action);
}

bool TakesANodeAway(const Step& step) { return AsNodeLoss(step) != nullptr; }

bool BelongsToTheCluster(const Step& step) {
  if (const auto* group = std::get_if<GroupStep>(&step.action))
    return group->seen_waiting || !group->bundle_nodes.empty();
  if (const auto* work = std::get_if<WorkStep>(&step.action)) return work->is_entrypoint || work->is_live;
  // The only framework that the user did not write is a RayService's.
  if (Is<FrameworkStep>(step)) return step.generated;
  return Is<AddNodeStep>(step) || TakesANodeAway(step);
}

bool IsJob(const Step& step) {
  return Is<WorkStep>(step) && std::get<WorkStep>(step.action).kind == WorkKind::kJob;
}

// What the steps make at their own level and do not end themselves.
void CollectMade(const std::vector<Step>& steps, std::vector<Ref>& made) {
  const auto forget = [&](const Ref& ended) {
    std::erase_if(made, [&](const Ref& ref) { return ref.text == ended.text; });
  };
  for (const Step& step : steps) {
    if (const auto* group = std::get_if<GroupStep>(&step.action))
      made.push_back({group->name, step.location});
    if (const auto* work = std::get_if<WorkStep>(&step.action)) made.push_back({work->name, step.location});
    if (const auto* concurrent = std::get_if<ConcurrentStep>(&step.action))
      CollectMade(concurrent->steps, made);
    if (const auto* removal = AsAction(step, Action::kRemoveGroup)) forget(removal->subject);
  }
}

Step WaitForAll(const std::vector<Step>& steps, const SourceLocation& location) {
  WaitStep wait{.whole_group = true};
  CollectMade(steps, wait.targets);
  return {.action = std::move(wait), .location = location, .generated = true};
}

// The scenario's own steps never block, but a job that ends things does so once it has had them.
std::vector<Step> AsJobSteps(std::vector<Step> steps, const SourceLocation& location) {
  std::vector<Step> body;
  for (Step& step : steps) {
    if (Is<ActionStep>(step) &&
        TraitsOf(std::get<ActionStep>(step.action).action).acts_on != SubjectKind::kHostJob)
      body.push_back(WaitForAll(body, location));
    body.push_back(std::move(step));
  }
  body.push_back(WaitForAll(body, location));
  return body;
}

// The nodes that the autoscaler starts in one run.
absl::StatusOr<std::set<NodeId>> GrowthOf(const Program& program) {
  std::set<NodeId> nodes;
  if (program.pools.empty()) return nodes;
  SeededChooser chooser(1);
  PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(program, chooser));
  for (const ScaleUp& record : run.state.world.history.scale_ups())
    nodes.insert(record.nodes.begin(), record.nodes.end());
  return nodes;
}

// Those of the scenario's own expectations that may break as it stands.
absl::StatusOr<std::set<const Step*>> DoubtfulExpectations(const Program& program, const Deadline& deadline) {
  std::set<const Step*> doubtful;
  if (!program.has_own_expectations) return doubtful;
  PGSIM_ASSIGN_OR_RETURN(const CheckResult alone, Check(program, {.deadline = deadline}));
  for (const Expectation& expectation : program.expectations) {
    if (expectation.script == kRootScript &&
        alone.expectations[expectation.source].verdict() != Verdict::kAlways)
      doubtful.insert(program.expect_steps[expectation.source]);
  }
  return doubtful;
}

// Marks the steps whose work would be gone by the end. Returns whether anything is left then.
bool ExposeWhatPasses(const Program& program, Scenario& scenario) {
  const Lifetimes lifetimes = LifetimesOf(program);
  std::vector<Exposure> exposures;
  ForEachStep(program.scenario->steps, [&](const Step& step) {
    const auto found = lifetimes.exposures.find(&step);
    exposures.push_back(found == lifetimes.exposures.end() ? Exposure::kNone : found->second);
  });
  size_t position = 0;
  ForEachStep(scenario.steps, [&](Step& step) { step.exposure = exposures[position++]; });
  return !lifetimes.staying.empty() || HasLoops(program);
}

// The one of the scenario's own steps that the script stands in.
const Step* OutermostStep(const Program& program, ScriptId script, const Step* step) {
  for (; script != kRootScript;) {
    const ScriptPlan& plan = program.scripts[script];
    if (plan.owner == kNone) return nullptr;
    step = program.PlanOf(plan.owner).step;
    script = program.PlanOf(plan.owner).script;
  }
  return step;
}

bool IsMadeByAJob(const Program& program, Subject subject) {
  if (subject.kind == SubjectKind::kNode || subject.kind == SubjectKind::kHostJob) return false;
  if (subject.kind == SubjectKind::kRank)
    subject = {SubjectKind::kWork, kNone, program.rankings[subject.owner].workers.front()};
  const Step* step = nullptr;
  if (subject.kind == SubjectKind::kWork) {
    step = OutermostStep(program, program.PlanOf(subject.work()).script, program.PlanOf(subject.work()).step);
  } else {
    const GroupPlan& group =
        program.groups[subject.kind == SubjectKind::kGroup ? subject.index : subject.owner];
    step = OutermostStep(program, group.script, group.step);
  }
  return step != nullptr && IsJob(*step);
}

// For each of the scenario's own steps, whether each copy takes it.
std::vector<bool> StepsOfACopy(const Program& program) {
  const std::vector<Step>& steps = program.scenario->steps;
  const bool has_jobs = std::any_of(steps.begin(), steps.end(), IsJob);
  std::vector<bool> is_copied;
  for (const Instruction& instruction : program.scripts[kRootScript].instructions) {
    is_copied.push_back(has_jobs ? IsJob(*instruction.step) : !BelongsToTheCluster(*instruction.step));
    if (instruction.op != Op::kExpect) continue;
    is_copied.back() = false;
    for (const Assertion& assertion : program.expectations[instruction.members[0]].assertions) {
      for (const SubjectRange& range : assertion.subjects) {
        const bool is_part =
            has_jobs ? range.count > 0 && IsMadeByAJob(program, range.first) : !assertion.spec->about_nodes;
        if (is_part) is_copied.back() = true;
      }
    }
  }
  return is_copied;
}

}  // namespace

absl::StatusOr<std::vector<Scenario>> KillEachNode(Scenario scenario, const Deadline& deadline) {
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(scenario));
  const Symmetry symmetry(*program, false);
  std::set<int32_t> already_killed;
  for (const Instruction& instruction : program->scripts[kRootScript].instructions) {
    if (instruction.Is(Action::kKillNode))
      already_killed.insert(instruction.members.begin(), instruction.members.end());
  }
  PGSIM_ASSIGN_OR_RETURN(const std::set<NodeId> growth, GrowthOf(*program));
  std::map<Digest, size_t> kind_of;
  std::vector<std::vector<NodeId>> kinds;
  for (NodeId node = kHead + 1; node < program->topology.node_count(); ++node) {
    const bool is_spare =
        node >= program->initial_nodes && !program->pool_of.empty() && program->pool_of[node] != kNone;
    if (already_killed.contains(node) || (is_spare && !growth.contains(node))) continue;
    const Digest colour =
        DigestOf(symmetry.node_colours[node], symmetry.named_until[node] > 0 ? node : kNone);
    if (kind_of.try_emplace(colour, kinds.size()).second) kinds.emplace_back();
    kinds[kind_of[colour]].push_back(node);
  }
  if (kinds.empty())
    return scenario.location.Error("there is no node to lose but the head, and a cluster ends with its head");
  if (std::ssize(kinds) > kMaxMatrixCases) {
    return scenario.location.Error(
        absl::StrCat("more than the limit of ", kMaxMatrixCases, " different nodes to lose"));
  }
  // An early loss overtakes the scenario's own expectations, so some run must reach those that may break.
  PGSIM_ASSIGN_OR_RETURN(const std::set<const Step*> doubtful, DoubtfulExpectations(*program, deadline));
  const bool may_wait_for_the_end = ExposeWhatPasses(*program, scenario) || !doubtful.empty();
  std::vector<Scenario> variants;
  for (const std::vector<NodeId>& kind : kinds) {
    Scenario& variant = variants.emplace_back(scenario);
    const std::string& name = program->NodeName(kind.front());
    const std::string others =
        kind.size() == 1 ? "" : absl::StrCat(" or any of ", kind.size() - 1, " like it");
    absl::StrAppend(&variant.name, "[kill ", name, others, "]");
    variant.loss = {{name, scenario.location}, may_wait_for_the_end};
  }
  return variants;
}

absl::StatusOr<Scenario> WithCopies(Scenario scenario, int copies, const Deadline& deadline) {
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(scenario));
  const std::vector<bool> is_copied = StepsOfACopy(*program);
  PGSIM_ASSIGN_OR_RETURN(const std::set<const Step*> doubtful, DoubtfulExpectations(*program, deadline));
  std::vector<Step> before;
  std::vector<Step> copied;
  std::vector<Step> after;
  for (size_t position = 0; position < is_copied.size(); ++position) {
    Step& step = scenario.steps[position];
    if (auto* expect = std::get_if<ExpectStep>(&step.action); expect != nullptr && is_copied[position]) {
      if (std::any_of(after.begin(), after.end(), TakesANodeAway)) {
        return step.location.Error(
            "with copies, nodes are lost only once the copies have taken their steps, so a copy cannot "
            "expect "
            "what follows the loss; take this step out, or give the job a \"count\" instead");
      }
      // Only a delay that other copies cause is forgiven.
      for (AssertionSpec& assertion : expect->assertions)
        assertion.is_patient = !doubtful.contains(&program->scenario->steps[position]);
    }
    (is_copied[position] ? copied : copied.empty() ? before : after).push_back(std::move(step));
  }
  if (copied.empty()) return scenario.location.Error("there is no job to copy");
  WorkStep job = JobStep("copy", AsJobSteps(std::move(copied), scenario.location));
  job.count = copies;
  scenario.steps = std::move(before);
  scenario.steps.push_back({.action = std::move(job), .location = scenario.location, .generated = true});
  std::move(after.begin(), after.end(), std::back_inserter(scenario.steps));
  absl::StrAppend(&scenario.name, "[", copies, copies == 1 ? " copy]" : " copies]");
  return scenario;
}

}  // namespace pgsim::sim
