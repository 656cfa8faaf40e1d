#include "sim/search/what_if.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/analysis/run.h"
#include "sim/base/limits.h"
#include "sim/scenario/compile.h"
#include "sim/search/relevance.h"

namespace pgsim::sim {
namespace {

template <typename Action>
bool Is(const Step& step) {
  return std::holds_alternative<Action>(step.action);
}

bool ChangesTheCluster(const Step& step) {
  return Is<AddNodeStep>(step) || Is<KillNodeStep>(step) || Is<DrainNodeStep>(step);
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
    if (const auto* group = std::get_if<GroupStep>(&step.action)) made.push_back({group->name, step.place});
    if (const auto* work = std::get_if<WorkStep>(&step.action)) made.push_back({work->name, step.place});
    if (const auto* concurrent = std::get_if<ConcurrentStep>(&step.action))
      CollectMade(concurrent->steps, made);
    if (const auto* removal = std::get_if<RemoveGroupStep>(&step.action)) forget(removal->group);
  }
}

Step WaitForAll(const std::vector<Step>& steps, const Place& place) {
  WaitStep wait{.whole_group = true};
  CollectMade(steps, wait.targets);
  return {.action = std::move(wait), .place = place, .generated = true};
}

// The scenario's own steps never block, but a job that ends things does so once it has had them.
std::vector<Step> AsJobSteps(std::vector<Step> steps, const Place& place) {
  std::vector<Step> body;
  for (Step& step : steps) {
    if (Is<RemoveGroupStep>(step) || Is<KillActorStep>(step)) body.push_back(WaitForAll(body, place));
    body.push_back(std::move(step));
  }
  body.push_back(WaitForAll(body, place));
  return body;
}

// The nodes that the autoscaler starts in one run, and how long after the last step they have all joined.
struct Growth {
  std::set<NodeId> nodes;
  Time time_left = 0;
};

absl::StatusOr<Growth> GrowthOf(const Program& program) {
  Growth growth;
  if (program.pools.empty()) return growth;
  SeededChooser chooser(1);
  PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(program, chooser));
  for (const ScaleUp& record : run.state.world.scale_ups) {
    for (const NodeId node : record.nodes) {
      growth.nodes.insert(node);
      growth.time_left =
          std::max(growth.time_left, record.at + program.pools[program.pool_of[node]].boot_time);
    }
  }
  for (const Instruction& step : program.scripts[kRootScript].instructions)
    growth.time_left -= std::min(growth.time_left, step.duration);
  return growth;
}

}  // namespace

absl::StatusOr<std::vector<Scenario>> KillEachNode(const Scenario& scenario) {
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(scenario));
  const Relevance relevance(*program, false);
  std::set<NodeId> already_killed;
  for (const Instruction& instruction : program->scripts[kRootScript].instructions) {
    if (instruction.op == Op::kKillNode)
      already_killed.insert(instruction.members.begin(), instruction.members.end());
  }
  PGSIM_ASSIGN_OR_RETURN(const Growth growth, GrowthOf(*program));
  std::map<Digest, size_t> kind_of;
  std::vector<std::vector<NodeId>> kinds;
  for (NodeId node = kHead + 1; node < program->topology.node_count(); ++node) {
    const bool is_spare =
        node >= program->initial_nodes && !program->pool_of.empty() && program->pool_of[node] != kNone;
    if (already_killed.contains(node) || (is_spare && !growth.nodes.contains(node))) continue;
    const Digest colour =
        DigestOf(relevance.node_colours[node], relevance.named_until[node] > 0 ? node : kNone);
    if (kind_of.try_emplace(colour, kinds.size()).second) kinds.emplace_back();
    kinds[kind_of[colour]].push_back(node);
  }
  if (kinds.empty())
    return scenario.place.Error("there is no node to lose but the head, and a cluster ends with its head");
  if (std::ssize(kinds) > kMaxMatrixCases) {
    return scenario.place.Error(
        absl::StrCat("more than the limit of ", kMaxMatrixCases, " different nodes to lose"));
  }
  std::vector<Scenario> variants;
  for (const std::vector<NodeId>& kind : kinds) {
    Scenario& variant = variants.emplace_back(scenario);
    const std::string& name = program->NodeName(kind.front());
    const std::string others =
        kind.size() == 1 ? "" : absl::StrCat(" or any of ", kind.size() - 1, " like it");
    absl::StrAppend(&variant.name, "[kill ", name, others, "]");
    if (growth.time_left > 0) {
      variant.steps.push_back(
          {.action = AdvanceStep{ToSeconds(growth.time_left)}, .place = scenario.place, .generated = true});
    }
    variant.steps.push_back(
        {.action = KillNodeStep{{name, scenario.place}}, .place = scenario.place, .generated = true});
  }
  return variants;
}

absl::StatusOr<Scenario> WithCopies(Scenario scenario, int copies) {
  PGSIM_RETURN_IF_ERROR(Compile(scenario).status());
  const bool has_jobs = std::any_of(scenario.steps.begin(), scenario.steps.end(), IsJob);
  std::vector<Step> before;
  std::vector<Step> copied;
  std::vector<Step> after;
  for (Step& step : scenario.steps) {
    if (Is<ExpectStep>(step)) continue;
    const bool is_copied = has_jobs ? IsJob(step) : !ChangesTheCluster(step);
    (is_copied ? copied : copied.empty() ? before : after).push_back(std::move(step));
  }
  if (copied.empty()) return scenario.place.Error("there is no job to copy");
  WorkStep job{.kind = WorkKind::kJob,
               .name = "copy",
               .count = copies,
               .steps = AsJobSteps(std::move(copied), scenario.place)};
  scenario.steps = std::move(before);
  scenario.steps.push_back({.action = std::move(job), .place = scenario.place, .generated = true});
  std::move(after.begin(), after.end(), std::back_inserter(scenario.steps));
  absl::StrAppend(&scenario.name, "[", copies, copies == 1 ? " copy]" : " copies]");
  return scenario;
}

}  // namespace pgsim::sim
