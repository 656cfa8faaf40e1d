#include "sim/api/live_cluster.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/check/judge/run.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

bool IsSeenWaiting(const Step& step) {
  const auto* work = std::get_if<WorkStep>(&step.action);
  return work != nullptr && work->seen_waiting;
}

}  // namespace

absl::Status HoldToLiveCluster(const Scenario& scenario) {
  const auto last = std::find_if(scenario.steps.rbegin(), scenario.steps.rend(), IsSeenWaiting);
  if (last == scenario.steps.rend()) return absl::OkStatus();
  Scenario alone = scenario;
  alone.steps.assign(scenario.steps.begin(), last.base());
  PGSIM_ASSIGN_OR_RETURN(const auto program, Compile(std::move(alone)));
  SeededChooser chooser(1);
  PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(*program, chooser));
  const World& world = run.state.world;
  for (WorkId id{0}; id < program->work_count(); ++id) {
    const WorkPlan& plan = program->PlanOf(id);
    const bool has_started =
        world.work[id].state == WorkState::kRunning || world.work[id].state == WorkState::kFinished;
    if (!plan.spec().seen_waiting || !has_started) continue;
    return plan.step->location.Error(absl::StrCat(
        plan.spec().name,
        " waits on the cluster, although there is room for it. Its worker may be slow to start, or "
        "a scheduling_strategy, which Ray does not list, may tie it to a busy node; for a verdict in which "
        "it "
        "starts, give --set ignore=waiting"));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
