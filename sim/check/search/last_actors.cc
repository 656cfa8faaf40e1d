#include "sim/check/search/last_actors.h"

#include <algorithm>
#include <set>
#include <span>

#include "sim/ray/core/ledger.h"

namespace pgsim::sim {
namespace {

bool GoesAnywhere(const WorkPlan& plan) {
  return IsPlainActor(plan) && !plan.duration && !plan.rejection && !plan.is_optional &&
         !plan.spec().is_entrypoint &&
         (plan.policy == WorkPolicy::kDefault || plan.policy == WorkPolicy::kSpread);
}

// Whether a node that looks as if it had a place always has one.
bool RoomIsWhatItSeems(const World& world, const WorkPlan& plan, WorkId pending) {
  if (plan.group == kNone) return true;
  if (pending == kNone || world.groups[world.work[pending].group].state != GroupState::kCreated) return false;
  const std::vector<NodeId> nodes = world.groups[world.work[pending].group].Nodes();
  return std::ranges::all_of(std::set(nodes.begin(), nodes.end()),
                             [&](NodeId node) { return CopiesThatFit(world, pending, node) != kNone; });
}

}  // namespace

bool IsVerdictFixed(const World& world, const Symmetry& symmetry) {
  const Program& program = *world.program;
  const Script& root = world.scripts[kRootScript];
  if (symmetry.places_are_seen || !symmetry.devices_are_alike || symmetry.has_restarts ||
      symmetry.has_joins || !program.hosts.empty() || program.scripts.size() > 1 || !world.timers.empty() ||
      root.next == 0)
    return false;
  const WorkPlan* model = nullptr;
  const auto is_alike = [&](const WorkPlan& plan) {
    if (model == nullptr) model = &plan;
    return GoesAnywhere(plan) && plan.held == model->held && plan.group == model->group &&
           !symmetry.is_expected[program.declaration_of[plan.first]];
  };
  bool frees_room = world.cache.lingering > 0;
  const int32_t first_step = root.next - (root.state == ScriptState::kBusy ? 1 : 0);
  for (const Instruction& step : std::span(program.scripts[kRootScript].instructions).subspan(first_step)) {
    const auto has_started = [&](int32_t actor) {
      return world.work[WorkId(actor)].node != kNone &&
             world.work[WorkId(actor)].state != WorkState::kPending;
    };
    frees_room |= step.op == Op::kAction;
    const bool is_harmless = step.op == Op::kSubmit
                                 ? step.members.empty() || is_alike(program.PlanOf(WorkId(step.members[0])))
                             : step.Is(Action::kKillActor) ? std::ranges::all_of(step.members, has_started)
                                                           : step.op == Op::kWait;
    if (!is_harmless) return false;
  }
  WorkId pending = kNone;
  for (const WorkPlan& plan : program.plans) {
    const bool may_end = plan.kind == WorkKind::kTask || plan.duration;
    for (WorkId id = plan.first; id < plan.first + plan.count; ++id) {
      if (may_end && world.work[id].state == WorkState::kRunning) return false;
      if (world.work[id].state == WorkState::kPending) pending = id;
    }
    if (pending >= plan.first && !is_alike(plan)) return false;
  }
  return model != nullptr && (model->group == kNone || !frees_room) &&
         std::none_of(world.groups.begin(), world.groups.end(),
                      [](const Group& group) { return IsWaiting(group); }) &&
         RoomIsWhatItSeems(world, *model, pending);
}

}  // namespace pgsim::sim
