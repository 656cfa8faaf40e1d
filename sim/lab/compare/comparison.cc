#include "sim/lab/compare/comparison.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/parallel.h"
#include "sim/check/judge/audit.h"
#include "sim/check/judge/run.h"
#include "sim/lab/compare/meter.h"
#include "sim/lab/policies/registry.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

// A long trace takes a gigabyte for each policy that is under way, so it gets fewer threads.
constexpr size_t kMostStepsInFlight = 1'000'000;

int ThreadsFor(const Scenario& scenario, int asked) {
  return static_cast<int>(
      std::max<size_t>(1, std::min(ThreadCount(asked), kMostStepsInFlight / (scenario.steps.size() + 1))));
}

// Compiled by the first run that needs it, and dropped after the last.
struct PolicyProgram {
  std::once_flag compiling;
  absl::StatusOr<std::shared_ptr<const Program>> program;
};

struct MeasuredRun {
  Figures figures;
  LoadCurve curve;
  bool passed = false;
  bool reached_horizon = false;
  std::map<GroupId, std::string> never_placed;  // The name for each plan.
};

// A trace has no expectations to judge, and the Judge's audits would take most of its time. A few will do.
absl::Status ReplayTrace(World& world, Chooser& chooser, Meter& meter, const Contest& contest) {
  const int64_t events_per_audit = world.program->size();
  for (int64_t events = 1; Advance(world, chooser, meter); ++events) {
    if (events % events_per_audit == 0) PGSIM_RETURN_IF_ERROR(Audit(world));
    if (meter.failed_attempts() <= contest.most_failed_attempts) continue;
    return world.program->scenario->location.Error(
        absl::StrCat("too many groups wait: under ", world.program->scenario->policy,
                     " they were tried in vain more than ", contest.most_failed_attempts,
                     " times, the limit; use a lower --load, more nodes or fewer groups"));
  }
  return Audit(world);
}

absl::StatusOr<MeasuredRun> MeasureRun(const Workload& workload, const Contest& contest, size_t run,
                                       PolicyProgram& shared) {
  std::call_once(shared.compiling, [&] {
    Scenario scenario = workload.scenario;
    scenario.settled = true;  // Policies are compared on the same calls in the same order.
    UsePolicy(contest.policies[run / contest.seeds], scenario);
    shared.program = Compile(std::move(scenario));
  });
  PGSIM_RETURN_IF_ERROR(shared.program.status());
  const Program& program = **shared.program;
  // After a trace's last arrival the cluster only empties, which says nothing of a policy.
  Meter meter(program,
              workload.last_arrival.value_or(0) > 0 ? ToTime(workload.last_arrival.value_or(0)) : kNever);
  SeededChooser chooser(contest.first_seed + run % contest.seeds);
  RunResult result{RunState(program)};
  World& world = result.state.world;
  PGSIM_RETURN_IF_ERROR(workload.last_arrival ? ReplayTrace(world, chooser, meter, contest)
                                              : RunToEnd(result, chooser, &meter));
  MeasuredRun measured{meter.Finish(world), meter.curve(), result.verdict == RunVerdict::kPass,
                       world.reached_horizon};
  for (const GroupId plan : meter.NeverPlaced(world)) {
    const GroupPlan& group = program.groups[plan];
    measured.never_placed[plan] = workload.last_arrival ? group.step->description : group.name;
  }
  return measured;
}

}  // namespace

void UsePolicy(const std::string& name, Scenario& scenario) {
  scenario.policy = name;
  scenario.make_policy = name == kRayPolicy ? nullptr : MakePolicy;
}

Workload WorkloadOf(const Trace& trace, Scenario cluster) {
  const bool could_grow = cluster.autoscaling &&
                          std::any_of(cluster.nodes.begin(), cluster.nodes.end(), [](const NodeSpec& node) {
                            return node.max_count && node.max_count > node.count.value_or(1);
                          });
  if (could_grow) {
    cluster.notes.emplace_back(
        "a trace is replayed without the autoscaler; --set GROUP.count=N changes the cluster's size");
  }
  cluster.autoscaling = false;
  AppendJobs(trace, cluster);
  const std::optional<double> load = OfferedLoad(trace, CountGpus(cluster.nodes));
  return {std::move(cluster), trace.back().arrival, load};
}

absl::StatusOr<PolicyComparison> ComparePolicies(const Workload& workload, const Contest& contest,
                                                 const std::function<void()>& on_run) {
  const Scenario& scenario = workload.scenario;
  PolicyComparison comparison{.name = scenario.name,
                              .gpus = CountGpus(scenario.nodes),
                              .offered_load = workload.offered_load,
                              .first_seed = contest.first_seed};
  for (const NodeSpec& node : scenario.nodes) comparison.nodes += node.count.value_or(1);
  for (const std::string& policy : contest.policies) comparison.policies.push_back({policy});

  std::vector<absl::StatusOr<MeasuredRun>> runs(contest.policies.size() * contest.seeds);
  std::vector<PolicyProgram> programs(contest.policies.size());
  std::map<GroupId, std::string> never_placed;
  absl::Status fault;
  const auto gather = [&](size_t i) {
    const absl::StatusOr<MeasuredRun> run = std::move(runs[i]);
    fault = run.status();
    if (!fault.ok()) return false;
    PolicyRuns& policy = comparison.policies[i / contest.seeds];
    policy.runs.push_back(run->figures);
    if (std::ssize(policy.runs) == contest.seeds) programs[i / contest.seeds].program->reset();
    policy.curve.Add(run->curve);
    if (!workload.last_arrival) policy.passed = policy.passed.value_or(0) + (run->passed ? 1 : 0);
    comparison.reached_horizon = comparison.reached_horizon || run->reached_horizon;
    if (i == 0) never_placed = run->never_placed;
    std::erase_if(never_placed, [&](const auto& entry) { return !run->never_placed.contains(entry.first); });
    on_run();
    return true;
  };
  const auto measure = [&](size_t i) {
    runs[i] = MeasureRun(workload, contest, i, programs[i / contest.seeds]);
  };
  ForEachInOrder(runs.size(), ThreadsFor(scenario, contest.threads), measure, gather);
  PGSIM_RETURN_IF_ERROR(fault);

  for (const auto& [plan, name] : never_placed) comparison.never_placed.push_back(name);
  return comparison;
}

}  // namespace pgsim::sim
