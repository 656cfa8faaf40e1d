#include "sim/check/judge/lifetimes.h"

#include <set>
#include <utility>

#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {
namespace {

Program Weightless(Program program) {
  program.is_weightless = program.is_settled = true;
  for (GroupId id{0}; id < std::ssize(program.groups); ++id) {
    GroupPlan& group = program.groups[id];
    program.declared_groups[id] = &group;
    group.request = {.shapes = {BundleShape()}, .shape_of = std::vector<int32_t>(group.request.size())};
    group.starts_on.clear();
  }
  for (PlanId id{0}; id < std::ssize(program.plans); ++id) {
    WorkPlan& plan = program.plans[id];
    program.declared_work[id] = &plan;
    plan.placement = plan.held = {};
    plan.filters = {kAnyNode};
    plan.policy = WorkPolicy::kDefault;
    plan.pinned_by_label = false;
  }
  for (ScriptPlan& script : program.scripts) {
    for (Instruction& instruction : script.instructions) {
      instruction.joins_burst = instruction.goes_on = false;
      if (AsNodeLoss(*instruction.step) != nullptr) instruction.members.clear();
    }
  }
  program.policy = nullptr;
  program.pools.clear();
  program.pool_of.clear();
  program.node_to_lose = kNone;
  program.loss_moments.clear();
  return program;
}

void Add(std::vector<Occupant>& occupants, const Occupant& one) {
  if (one.plan != kNone && !occupants.empty() && occupants.back().plan == one.plan) {
    ++occupants.back().copies;
  } else {
    occupants.push_back(one);
  }
}

class EndWatcher final : public Observer {
 public:
  explicit EndWatcher(const Program& program) : program_(program) {}

  void OnNotice(const World& world, const Notice& notice) override {
    if (notice.kind != NoticeKind::kEnding) return;
    const Party party{notice.group, notice.work};
    const bool is_group = party.group != kNone;
    const WorkPlan* plan = is_group ? nullptr : &program_.PlanOf(party.work);
    if (!is_group && plan->kind == WorkKind::kJob) {
      is_job_ending_ = true;
      return;
    }
    const Occupant one = is_group ? Occupant{.group = world.groups[party.group].origin}
                                  : Occupant{.plan = program_.declaration_of[party.work]};
    const Time since =
        is_group ? world.groups[party.group].submitted_at : world.work[party.work].submitted_at;
    Exposure& exposure =
        lifetimes_.exposures.try_emplace(StepOf(program_, one), Exposure::kBeforeTimePasses).first->second;
    if (since == world.now) exposure = Exposure::kAtOnce;
    const bool ends_by_itself =
        !is_group && (plan->kind == WorkKind::kTask || plan->duration || plan->is_optional);
    is_job_ending_ && !ends_by_itself ? Add(with_job_, one) : Keep({one});
  }

  void EndEvent() {
    if (!with_job_.empty()) Keep(std::exchange(with_job_, {}));
    is_job_ending_ = false;
  }

  Lifetimes Finish(const World& world) && {
    for (const Group& group : world.groups) {
      if (group.HoldsBundles()) lifetimes_.staying.push_back({.group = group.origin});
    }
    for (WorkId id{0}; id < program_.work_count(); ++id) {
      const WorkPlan& plan = program_.PlanOf(id);
      if (world.work[id].state != WorkState::kRunning || plan.kind == WorkKind::kJob) continue;
      // A loop takes what it can get, and timed work is cut short only by the horizon.
      const bool passes = plan.is_optional || plan.duration;
      passes ? Keep({{.plan = program_.declaration_of[id]}})
             : Add(lifetimes_.staying, {.plan = program_.declaration_of[id]});
    }
    return std::move(lifetimes_);
  }

 private:
  void Keep(std::vector<Occupant> together) {
    std::vector<const Step*> steps;
    for (const Occupant& one : together) steps.push_back(StepOf(program_, one));
    if (seen_.insert(std::move(steps)).second) lifetimes_.passing.push_back(std::move(together));
  }

  const Program& program_;
  Lifetimes lifetimes_;
  bool is_job_ending_ = false;
  std::vector<Occupant> with_job_;
  std::set<std::vector<const Step*>> seen_;
};

}  // namespace

Lifetimes LifetimesOf(const Program& program) {
  const Program weightless = Weightless(program);
  World world(weightless);
  SeededChooser chooser(1);
  EndWatcher watcher(weightless);
  while (Advance(world, chooser, watcher)) watcher.EndEvent();
  return std::move(watcher).Finish(world);
}

const Step* StepOf(const Program& program, const Occupant& occupant) {
  return occupant.group != kNone ? program.groups[occupant.group].step : program.plans[occupant.plan].step;
}

}  // namespace pgsim::sim
