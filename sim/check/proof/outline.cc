#include "sim/check/proof/outline.h"

#include <algorithm>
#include <map>
#include <set>

namespace pgsim::sim {
namespace {

constexpr int64_t kLeastProofEffort = 5'000'000;
constexpr int64_t kProofEffortPerPart = 500;
// Waits can form a circle.
constexpr int kMostLifts = 32;

}  // namespace

Outline::Outline(const Program& program)
    : program_(&program),
      lives_(program.groups.size() + program.plans.size()),
      entries_(program.scripts.size()),
      expectations_(program.expectations.size()),
      rankings_(program.rankings.size()),
      effort_(kLeastProofEffort + kProofEffortPerPart * program.size()) {}

std::optional<Outline> Outline::Of(const Program& program) {
  const auto is_from_a_dump = [](const GroupPlan& group) {
    return !group.starts_on.empty() || group.spec().seen_waiting;
  };
  const auto uses_own_devices = [](const WorkPlan& plan) { return plan.spec().callers_devices.has_value(); };
  if (program.has_chosen_addresses || std::ranges::any_of(program.plans, uses_own_devices))
    return std::nullopt;
  if (!program.hosts.empty() || program.entrypoint != kNone || program.policy != nullptr ||
      std::ranges::any_of(program.groups, is_from_a_dump))
    return std::nullopt;
  Outline outline(program);
  for (ScriptId script{0}; script < program.scripts.next_id(); ++script) {
    int32_t index = 0;
    for (const Instruction& step : program.scripts[script].instructions) {
      if (!outline.Read({script, index++}, step)) return std::nullopt;
    }
  }
  outline.InheritEndings(kRootScript);
  return outline;
}

const GroupPlan* Outline::GroupAt(ThingId thing) const {
  return thing < std::ssize(program_->groups) ? &program_->groups[thing] : nullptr;
}

const WorkPlan* Outline::PlanAt(ThingId thing) const {
  return GroupAt(thing) == nullptr ? &program_->plans[thing - std::ssize(program_->groups)] : nullptr;
}

std::vector<std::pair<ThingId, SubjectRange>> Outline::ThingsIn(const Selection& selection) const {
  std::vector<std::pair<ThingId, SubjectRange>> things;
  for (SubjectRange left : selection) {
    while (left.count > 0) {
      SubjectRange part{left.first};
      if (left.first.kind == SubjectKind::kWork) {
        const WorkPlan& plan = program_->PlanOf(left.first.work());
        part.count = std::min(left.count, int32_t{plan.first} + plan.count - left.first.index);
        things.emplace_back(ThingOf(left.first.work()), part);
      } else {
        things.emplace_back(ThingOf(left.first.group()), part);
      }
      left.first.index += part.count;
      left.count -= part.count;
    }
  }
  return things;
}

bool Outline::Blocks(ScriptId script, const Instruction& wait) const {
  return program_->scripts[script].may_block && !std::get<WaitStep>(wait.step->action).only_until_rest;
}

bool Outline::Read(Point at, const Instruction& step) {
  switch (step.op) {
    case Op::kCreateGroup:
      lives_[ThingOf(GroupId(step.members[0]))].made = at;
      return true;
    case Op::kSubmit:
      if (step.members.empty()) return false;
      lives_[ThingOf(WorkId(step.members[0]))].made = at;
      for (const ScriptId body : program_->PlanOf(WorkId(step.members[0])).bodies) entries_[body] = at;
      return true;
    case Op::kFork:
      for (const int32_t strand : step.members) entries_[ScriptId(strand)] = at;
      return true;
    case Op::kWait:
      ReadWait(at, step);
      return true;
    case Op::kExpect:
      expectations_[step.members[0]] = at;
      return true;
    case Op::kRank:
      rankings_[step.members[0]] = at;
      return true;
    case Op::kSleep:
      return true;
    case Op::kAction:
      break;
  }
  if (step.Is(Action::kKillActor)) ReadKill(at, step);
  for (const int32_t group : step.members) {
    if (step.Is(Action::kRemoveGroup)) lives_[ThingOf(GroupId(group))].endings.push_back({at});
  }
  return step.Is(Action::kKillActor) || step.Is(Action::kRemoveGroup) || step.Is(Action::kKillNode);
}

void Outline::ReadWait(Point at, const Instruction& wait) {
  for (const auto& [thing, part] : ThingsIn(wait.awaited)) {
    Life& life = lives_[thing];
    const WorkPlan* plan = PlanAt(thing);
    life.waits.push_back(at);
    if (!Blocks(at.script, wait)) continue;
    if (plan != nullptr && plan->group != kNone) lives_[ThingOf(plan->group)].started.push_back(at);
    if (plan != nullptr && part.count < plan->count) continue;
    life.answered.push_back(at);
    life.started.push_back(at);
  }
}

void Outline::ReadKill(Point at, const Instruction& kill) {
  std::map<ThingId, std::set<int32_t>> victims;
  for (const int32_t actor : kill.members) victims[ThingOf(WorkId(actor))].insert(actor);
  for (const auto& [thing, copies] : victims)
    lives_[thing].endings.push_back({at, std::ssize(copies) == PlanAt(thing)->count});
}

// In the order of the text, which has owners before their children and groups before their users.
void Outline::InheritEndings(ScriptId script) {
  for (const Instruction& step : program_->scripts[script].instructions) {
    if (step.op == Op::kCreateGroup) InheritEndings(program_->groups[step.members[0]]);
    if (step.op == Op::kSubmit) InheritEndings(program_->PlanOf(WorkId(step.members[0])));
    if (step.op != Op::kFork) continue;
    for (const int32_t strand : step.members) InheritEndings(ScriptId(strand));
  }
}

void Outline::InheritEndings(const GroupPlan& group) {
  const WorkId owner = LifetimeOwner(*program_, program_->scripts[group.script].owner,
                                     [&](WorkId work) { return program_->OwnerOf(work); });
  if (owner == kNone || group.detached) return;
  std::vector<Ending>& endings = lives_[ThingOf(group.id)].endings;
  const WorkPlan& plan = program_->PlanOf(owner);
  if (EndsByItself(plan)) endings.push_back({EndOf(plan.BodyOf(owner))});
  for (const Ending& ending : lives_[ThingOf(owner)].endings) endings.push_back({ending.at, ending.is_sure});
}

void Outline::InheritEndings(const WorkPlan& plan) {
  std::vector<Ending>& endings = lives_[ThingOf(plan.first)].endings;
  if (const WorkId owner = program_->OwnerOf(plan.first); owner != kNone && plan.DiesWithOwner()) {
    const WorkPlan& parent = program_->PlanOf(owner);
    const bool is_task = parent.kind == WorkKind::kTask;
    if (!is_task && EndsByItself(parent))
      endings.push_back({EndOf(parent.BodyOf(owner)), true, parent.kind == WorkKind::kJob});
    for (const Ending& ending : lives_[ThingOf(owner)].endings)
      endings.push_back({ending.at, ending.is_sure && (!is_task || ending.ends_job), ending.ends_job});
  }
  if (plan.group != kNone) {
    for (const Ending& removal : lives_[ThingOf(plan.group)].endings) {
      // An owner's end takes its work before its groups.
      const auto takes_it_first = [&](const Ending& own) { return own.at == removal.at && own.is_sure; };
      if (std::ranges::none_of(endings, takes_it_first))
        endings.push_back({.at = removal.at, .is_sure = false, .removes_group = true});
    }
  }
  for (const ScriptId body : plan.bodies) InheritEndings(body);
}

bool Outline::Precedes(Point a, Point b, int depth) const {
  if (depth == kMostLifts || !Spend()) return false;
  for (Point outer = b; outer.script != kNone; outer = entries_[outer.script]) {
    if (outer.script == a.script) return a.index < outer.index;
  }
  const ScriptPlan& script = program_->scripts[a.script];
  if (script.parent != kNone)
    return program_->scripts[script.parent].may_block && Precedes(entries_[a.script], b, depth + 1);
  return std::ranges::any_of(lives_[ThingOf(script.owner)].answered,
                             [&](Point wait) { return Precedes(wait, b, depth + 1); });
}

bool Outline::AnyPrecedes(std::span<const Point> points, Point b) const {
  return std::ranges::any_of(points, [&](Point a) { return Precedes(a, b); });
}

}  // namespace pgsim::sim
