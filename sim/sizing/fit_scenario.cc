#include "sim/sizing/fit_scenario.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sim/check/judge/ending.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// The default steps end well before this, unless the machine is slow or CBC stalls.
constexpr double kDefaultFitSeconds = 9;
constexpr double kFitStepsPerSecond = 1e8;
constexpr double kMostFitSteps = 1e15;

// A question always has a time limit, and a long one buys steps to match.
fit::Budget InTime(fit::Budget budget) {
  if (budget.seconds) {
    const double steps = std::min(kMostFitSteps, *budget.seconds * kFitStepsPerSecond);
    budget.steps = std::max(budget.steps, static_cast<int64_t>(steps));
  }
  budget.seconds = budget.seconds.value_or(kDefaultFitSeconds);
  return budget;
}

class EndFitter {
 public:
  EndFitter(const World& world, const fit::Budget& budget)
      : world_(world), program_(*world.program), allowance_(InTime(budget)), empty_(Emptied(world.cluster)) {}

  absl::StatusOr<ScenarioFit> Run() && {
    ListUnstarted();
    if (!unstarted_.empty()) lifetimes_ = LifetimesOf(program_);
    ScenarioFit staying{.items = StayingItems()};
    ListFaults(staying);
    if (!staying.rejected.empty()) {
      staying.answer.fits = false;
      return staying;
    }
    PGSIM_RETURN_IF_ERROR(Solve(staying));
    PGSIM_RETURN_IF_ERROR(FillBundles(staying));
    for (const std::vector<Occupant>& together : lifetimes_.passing) {
      if (staying.answer.fits == false ||
          std::none_of(together.begin(), together.end(),
                       [&](const Occupant& one) { return unstarted_.contains(StepOf(program_, one)); }))
        continue;
      ScenarioFit passing{.items = InTheWayOf(together, staying.items)};
      for (const Occupant& one : together) passing.items.push_back({one, NameOf(one), true});
      PGSIM_RETURN_IF_ERROR(Solve(passing));
      PGSIM_RETURN_IF_ERROR(FillBundles(passing));
      if (passing.answer.fits == false) return passing;
      if (!passing.answer.fits) staying.answer = {};
    }
    if (staying.answer.fits == true && !staying.held_unseen.empty()) staying.answer = {};
    return staying;
  }

 private:
  const std::string& NameOf(const Occupant& one) const {
    return one.group != kNone ? program_.groups[one.group].name : program_.plans[one.plan].name;
  }

  void ListUnstarted() {
    for (GroupId id{0}; id < std::ssize(world_.groups); ++id) {
      if (world_.groups[id].state == GroupState::kNotSubmitted || WasLeftWaiting(world_, {.group = id}))
        unstarted_.insert(world_.GroupPlanOf(id).step);
    }
    for (WorkId id{0}; id < program_.work_count(); ++id) {
      const WorkState state = world_.work[id].state;
      const bool is_missing = state == WorkState::kNotSubmitted || state == WorkState::kPending ||
                              world_.work[id].cause == Cause::kUnschedulable ||
                              WasLeftWaiting(world_, {.work = id});
      if (is_missing && !program_.PlanOf(id).is_optional) unstarted_.insert(program_.PlanOf(id).step);
    }
  }

  // What is there at the end, and what would have come and stayed if nothing had been stuck.
  std::vector<FitItem> StayingItems() const {
    std::vector<FitItem> items;
    for (GroupId id{0}; id < std::ssize(world_.groups); ++id) {
      const Group& group = world_.groups[id];
      if (group.state == GroupState::kCreated || IsWaiting(group))
        items.push_back({{.group = group.origin}, GroupName(world_, id), IsWaiting(group)});
    }
    std::map<PlanId, int32_t> would_stay;
    for (const Occupant& one : lifetimes_.staying) {
      if (one.group == kNone) would_stay[one.plan] = one.copies;
      if (one.group != kNone && world_.groups[one.group].state == GroupState::kNotSubmitted)
        items.push_back({one, NameOf(one), true});
    }
    for (PlanId id{0}; id < std::ssize(program_.plans); ++id) {
      const WorkPlan& plan = program_.plans[id];
      if (plan.kind != WorkKind::kActor || plan.duration || plan.is_optional) continue;
      const auto first = world_.work.begin() + plan.first;
      const auto count = [&](const auto& holds) {
        return static_cast<int32_t>(std::count_if(first, first + plan.count, holds));
      };
      const int32_t running = count([](const Work& work) { return work.state == WorkState::kRunning; });
      const int32_t active =
          count([](const Work& work) { return work.IsActive() || work.cause == Cause::kUnschedulable; });
      const int32_t copies = first->state == WorkState::kNotSubmitted ? would_stay[id] : active;
      if (copies > 0) items.push_back({{.plan = id, .copies = copies}, plan.name, copies > running});
    }
    return items;
  }

  // What passing work cannot outlast: the tasks that wait for it, and what its own callers made before it and
  // keep.
  std::vector<FitItem> InTheWayOf(const std::vector<Occupant>& together,
                                  const std::vector<FitItem>& staying) const {
    if (together.size() > 1 || together[0].plan == kNone) return {};
    std::vector<FitItem> items;
    for (const WorkPlan* plan = &program_.plans[together[0].plan];;) {
      const ScriptPlan& script = program_.scripts[plan->script];
      for (const Instruction& earlier : script.instructions) {
        if (earlier.step == plan->step) break;
        std::copy_if(staying.begin(), staying.end(), std::back_inserter(items), [&](const FitItem& item) {
          const Occupant& one = item.occupant;
          return StepOf(program_, one) == earlier.step &&
                 plan->script == (one.group != kNone ? program_.groups[one.group].script
                                                     : program_.plans[one.plan].script);
        });
      }
      if (script.owner == kNone) return items;
      plan = &program_.PlanOf(script.owner);
      if (plan->kind != WorkKind::kJob && world_.work[script.owner].state == WorkState::kRunning)
        items.push_back(
            {{.plan = program_.declaration_of[script.owner], .lends_cpu = plan->kind == WorkKind::kTask},
             plan->name});
    }
  }

  void ListFaults(ScenarioFit& fit) const {
    std::set<PlanId> named;
    for (const LooseEnd& end : FindLooseEnds(world_)) {
      if (end.group != kNone && world_.groups[end.group].state == GroupState::kRejected)
        fit.rejected.push_back(GroupName(world_, end.group));
      if (end.group != kNone && world_.groups[end.group].queueing == Queueing::kHeldUnseen)
        fit.held_unseen.push_back(GroupName(world_, end.group));
      const bool is_refused = end.work != kNone && world_.work[end.work].state == WorkState::kRejected &&
                              program_.PlanOf(end.work).rejection;
      if (is_refused && named.insert(program_.declaration_of[end.work]).second)
        fit.rejected.push_back(program_.PlanOf(end.work).name);
    }
  }

  absl::Status Explain(const FitProblem& problem, std::optional<FitConflict>& conflict) const {
    // The verdict is the answer; its explanation gets no more time than a typical verdict takes.
    constexpr fit::Budget kExplanation{.steps = 2'000'000, .solver_nodes = 0};
    PGSIM_ASSIGN_OR_RETURN(conflict, problem.FindConflict(kExplanation));
    return absl::OkStatus();
  }

  absl::Status Solve(ScenarioFit& fit) {
    FitProblem problem(empty_);
    for (const FitItem& item : fit.items) problem.Add(program_, item.occupant);
    PGSIM_ASSIGN_OR_RETURN(fit.answer, problem.SolveWithin(allowance_));
    return fit.answer.fits == false ? Explain(problem, fit.conflict) : absl::OkStatus();
  }

  // The work in each group must also fit its bundles, which here stand for nodes.
  absl::Status FillBundles(ScenarioFit& fit) {
    std::set<GroupId> groups;
    for (const FitItem& item : fit.items) {
      if (item.is_waiting && item.occupant.plan != kNone)
        groups.insert(program_.plans[item.occupant.plan].group);
    }
    groups.erase(kNone);
    for (const GroupId group : groups) {
      if (fit.answer.fits == false) break;
      std::vector<Occupant> occupants;
      for (const FitItem& item : fit.items) occupants.push_back(item.occupant);
      const FitProblem problem(program_, group, occupants);
      PGSIM_ASSIGN_OR_RETURN(const FitProblem::Answer answer, problem.SolveWithin(allowance_));
      if (answer.fits != true) fit.answer = answer;
      if (answer.fits == false) PGSIM_RETURN_IF_ERROR(Explain(problem, fit.conflict));
      if (answer.fits == false && fit.conflict) fit.conflict->limit += " in " + program_.groups[group].name;
    }
    return absl::OkStatus();
  }

  const World& world_;
  const Program& program_;
  FitAllowance allowance_;
  Cluster empty_;
  std::set<const Step*> unstarted_;
  Lifetimes lifetimes_;
};

}  // namespace

absl::StatusOr<ScenarioFit> FitAtEnd(const World& world, const fit::Budget& budget) {
  return EndFitter(world, budget).Run();
}

}  // namespace pgsim::sim
