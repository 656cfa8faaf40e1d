#include "sim/check/search/idle_parents.h"

#include <algorithm>
#include <set>

namespace pgsim::sim {
namespace {

// What is not shown to ignore its caller's node may read it at any time. A child reads it only until it is
// placed, unless it is in flight or has steps that count as the caller's.
bool IgnoresCallersNodeInTheEnd(const Program& program, const Instruction& step) {
  switch (step.op) {
    case Op::kSubmit: {
      const auto& child = std::get<WorkStep>(step.step->action);
      return !step.goes_on && child.kind == WorkKind::kActor && !child.callers_devices;
    }
    case Op::kCreateGroup: {
      const std::optional<Precondition>& test = program.groups[step.members[0]].spec().precondition;
      return !program.has_chosen_addresses && !(test && test->on_callers_node);
    }
    case Op::kWait:
    case Op::kSleep:
    case Op::kExpect:
    case Op::kRank:  // Anchors are seen to apart.
      return true;
    case Op::kAction:
    case Op::kFork:
      break;
  }
  return false;
}

// It has one node to go to, and its caller has no say in which.
bool HasItsNodeFromElsewhere(const WorkPlan& plan) {
  return plan.each_bundle || plan.bundle_index != kAnyBundle ||
         (plan.HasHardAffinity() && !plan.spec().target.beside_caller);
}

}  // namespace

std::map<PlanId, std::vector<PlanId>> FindIdleParents(const Program& program) {
  std::set<PlanId> anchors;
  for (const RankingPlan& ranking : program.rankings) {
    if (ranking.anchor != kNone && std::ranges::count(ranking.spec->node_keys, RankKey::kAnchorFirst) > 0)
      anchors.insert(program.declaration_of[ranking.anchor]);
  }
  std::map<PlanId, std::vector<PlanId>> parents;
  for (const WorkPlan& plan : program.plans) {
    const PlanId id = program.declaration_of[plan.first];
    if (plan.kind != WorkKind::kActor || plan.bodies.size() != 1 || !plan.held.empty() ||
        plan.group != kNone || anchors.contains(id))
      continue;
    const std::vector<Instruction>& steps = program.scripts[plan.bodies[0]].instructions;
    if (!std::ranges::all_of(
            steps, [&](const Instruction& step) { return IgnoresCallersNodeInTheEnd(program, step); }))
      continue;
    std::vector<PlanId>& children = parents[id];
    for (const Instruction& step : steps) {
      if (step.op != Op::kSubmit || step.members.empty()) continue;
      const WorkId child(step.members[0]);
      if (!HasItsNodeFromElsewhere(program.PlanOf(child))) children.push_back(program.declaration_of[child]);
    }
  }
  return parents;
}

}  // namespace pgsim::sim
