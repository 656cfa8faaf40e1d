#include "sim/check/proof/orderly.h"

#include <algorithm>
#include <optional>

namespace pgsim::sim {
namespace {

std::optional<Point> FirstPauseAfter(const Outline& outline, Point from);

bool LastsAWhile(const Outline& outline, ScriptId script) {
  return FirstPauseAfter(outline, {script, -1}).has_value();
}

// Whether the clock moves between the start of `from` and the end of the step.
bool LetsTimePass(const Outline& outline, Point from, const Instruction& step) {
  if (step.op == Op::kSleep) return step.duration > 0;
  if (step.op == Op::kFork) {
    return outline.program().scripts[from.script].may_block &&
           std::ranges::any_of(step.members,
                               [&](int32_t strand) { return LastsAWhile(outline, ScriptId(strand)); });
  }
  if (step.op != Op::kWait || !outline.Blocks(from.script, step)) return false;
  return std::ranges::any_of(outline.ThingsIn(step.awaited), [&](const auto& named) {
    const WorkPlan* plan = outline.PlanAt(named.first);
    const Point made = outline.LifeOf(named.first).made;
    return plan != nullptr && made.script == from.script && made.index > from.index &&
           (TakesTime(*plan) || (!plan->bodies.empty() && LastsAWhile(outline, plan->bodies[0])));
  });
}

// The first step by whose end the cluster has been at rest since `from`.
std::optional<Point> FirstPauseAfter(const Outline& outline, Point from) {
  const ScriptPlan& script = outline.program().scripts[from.script];
  const auto size = static_cast<int32_t>(script.instructions.size());
  for (int32_t index = from.index + 1; index < size && outline.Spend(); ++index) {
    const Instruction& step = script.instructions[index];
    if (from.script == kRootScript && !step.joins_burst) return Point{kRootScript, index - 1};
    if (from.script == kRootScript ? step.op == Op::kSleep : LetsTimePass(outline, from, step))
      return Point{from.script, index};
  }
  const bool is_body = script.parent == kNone && script.owner != kNone;
  if (is_body && TakesTime(outline.program().PlanOf(script.owner))) return Point{from.script, size};
  return std::nullopt;
}

void AddPausesOf(Outline& outline, const ProgressBounds& at_rest, ThingId thing) {
  Life& life = outline.LifeOf(thing);
  const bool answers = at_rest.HasAnswered(thing);
  const auto add = [&](Point pause) {
    life.started.push_back(pause);
    if (answers) life.answered.push_back(pause);
  };
  // Outwards, for as long as the step further out is sure to lead to this one by the next rest.
  for (Point at = life.made;; at = outline.EntryOf(at.script)) {
    if (const std::optional<Point> pause = FirstPauseAfter(outline, at)) add(*pause);
    if (at.script == kRootScript) {
      // The scenario's own wait lasts until the answer or the next rest.
      for (const Point wait : life.waits) {
        const WorkPlan* plan = outline.PlanAt(thing);
        if (wait.script != kRootScript || wait.index < at.index) continue;
        const Selection& awaited = outline.program().scripts[kRootScript].instructions[wait.index].awaited;
        if (std::ranges::any_of(outline.ThingsIn(awaited), [&](const auto& named) {
              return named.first == thing && (plan == nullptr || named.second.count == plan->count);
            }))
          add(wait);
      }
      return;
    }
    const ScriptPlan& script = outline.program().scripts[at.script];
    if (!at_rest.IsReached(at) ||
        (script.parent == kNone && !at_rest.HasStarted(outline.ThingOf(script.owner))))
      return;
  }
}

bool EndsInOrder(const Outline& outline, ThingId thing, const Ending& ending) {
  const Life& life = outline.LifeOf(thing);
  const WorkPlan* plan = outline.PlanAt(thing);
  const bool has_answered = outline.AnyPrecedes(life.answered, ending.at);
  if (plan != nullptr && EndsByItself(*plan) && has_answered) return true;
  const bool has_steps = plan != nullptr && !plan->bodies.empty();
  if (!has_answered && (has_steps || !outline.AnyPrecedes(life.started, ending.at))) return false;
  // Its retry would wait for ever.
  if (ending.removes_group && plan != nullptr && plan->retries != 0) return false;
  // A later wait would raise at once, without waiting for the others that it names.
  return std::ranges::all_of(life.waits, [&](Point wait) { return outline.Precedes(wait, ending.at); });
}

bool ComesBack(const Outline& outline, const Fleet& fleet, ThingId thing) {
  const WorkPlan* plan = outline.PlanAt(thing);
  // What has answered could be waiting again when it is ended.
  const bool may_be_ended_again =
      (plan == nullptr || !EndsByItself(*plan)) && !outline.LifeOf(thing).endings.empty();
  if (may_be_ended_again) return false;
  return plan == nullptr || (plan->bodies.empty() && plan->policy != WorkPolicy::kAffinity &&
                             (plan->retries == kUnlimited || plan->retries >= std::ssize(fleet.may_be_lost)));
}

// A finished task's node may idle out, and its children die with it.
bool MayBeOrphaned(const Outline& outline, const WorkPlan& plan) {
  const WorkId owner = outline.program().OwnerOf(plan.first);
  if (owner == kNone || !plan.DiesWithOwner()) return false;
  const WorkPlan& parent = outline.program().PlanOf(owner);
  return parent.kind == WorkKind::kTask &&
         !(EndsByItself(plan) && outline.AnyPrecedes(outline.LifeOf(outline.ThingOf(plan.first)).answered,
                                                     outline.EndOf(parent.BodyOf(owner))));
}

}  // namespace

void AddPauses(Outline& outline, const ProgressBounds& at_rest) {
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    if (at_rest.HasStarted(thing)) AddPausesOf(outline, at_rest, thing);
  }
}

bool IsOrderly(const Outline& outline) {
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    for (const Ending& ending : outline.LifeOf(thing).endings) {
      if (!EndsInOrder(outline, thing, ending)) return false;
    }
  }
  return true;
}

std::vector<bool> ExposedThings(const Outline& outline, const Fleet& fleet) {
  const Program& program = outline.program();
  std::vector<bool> exposed(outline.thing_count());
  TypeSet lost(program.topology.types.size());
  for (const NodeId node : fleet.may_be_lost) lost[program.topology.nodes[node].type] = true;
  for (ThingId thing{0}; thing < outline.thing_count() && !fleet.may_be_lost.empty(); ++thing) {
    const WorkPlan* plan = outline.PlanAt(thing);
    if (plan != nullptr && plan->kind == WorkKind::kJob) continue;
    const NodeId target = plan != nullptr && plan->HasHardAffinity() ? FixedTargetOf(program, *plan) : kNone;
    exposed[thing] =
        target != kNone ? fleet.may_be_lost.contains(target) : Overlap(TypesFor(outline, thing), lost);
  }
  return exposed;
}

bool OutlivesItsNodes(const Outline& outline, const Fleet& fleet, const std::vector<bool>& exposed) {
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    const WorkPlan* plan = outline.PlanAt(thing);
    if (exposed[thing] && !ComesBack(outline, fleet, thing)) return false;
    if (fleet.grows && plan != nullptr && MayBeOrphaned(outline, *plan)) return false;
  }
  return true;
}

}  // namespace pgsim::sim
