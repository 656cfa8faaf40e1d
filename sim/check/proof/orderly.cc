#include "sim/check/proof/orderly.h"

#include <algorithm>
#include <map>
#include <optional>

namespace pgsim::sim {
namespace {

// Where a script has surely let the cluster come to rest.
class Pauses {
 public:
  explicit Pauses(const Outline& outline) : outline_(outline), program_(outline.program()) {}

  // The first step by whose end there has been a rest since `from`, whose index may be -1.
  std::optional<Point> FirstAfter(Point from) {
    if (!firsts_.contains(from.script)) firsts_[from.script] = FirstsIn(from.script);
    const std::vector<int32_t>& firsts = firsts_[from.script];
    return from.index + 1 < std::ssize(firsts) ? std::optional(Point{from.script, firsts[from.index + 1]})
                                               : std::nullopt;
  }

 private:
  bool LastsAWhile(ScriptId script) { return FirstAfter({script, -1}).has_value(); }

  // The last step of the script at whose start the clock is sure to show less than at the end of this one.
  int32_t TimePassesSince(Point at, const Instruction& step) {
    const auto lasts = [&](int32_t strand) { return LastsAWhile(ScriptId(strand)); };
    if ((step.op == Op::kSleep && step.duration > 0) ||
        (step.op == Op::kFork && program_.scripts[at.script].may_block &&
         std::ranges::any_of(step.members, lasts)))
      return at.index;
    int32_t since = kNone;
    if (step.op != Op::kWait || !outline_.Blocks(at.script, step)) return since;
    for (const auto& [thing, copies] : outline_.ThingsIn(step.awaited)) {
      const WorkPlan* plan = outline_.PlanAt(thing);
      const Point made = outline_.LifeOf(thing).made;
      if (plan != nullptr && made.script == at.script && made.index < at.index &&
          (TakesTime(*plan) || (!plan->bodies.empty() && LastsAWhile(plan->bodies[0]))))
        since = std::max(since, made.index);
    }
    return since;
  }

  // For each step that has a pause ahead of it: the step with whose end that pause is over.
  std::vector<int32_t> FirstsIn(ScriptId id) {
    const ScriptPlan& script = program_.scripts[id];
    const auto size = static_cast<int32_t>(script.instructions.size());
    std::vector<int32_t> firsts;
    const auto reach = [&](int32_t since, int32_t pause) {
      if (since >= std::ssize(firsts)) firsts.resize(since + 1, pause);
    };
    for (int32_t index = 0; index < size; ++index) {
      const Instruction& step = script.instructions[index];
      if (id != kRootScript) reach(TimePassesSince({id, index}, step), index);
      if (id == kRootScript && !step.joins_burst) reach(index, index - 1);
      if (id == kRootScript && step.op == Op::kSleep) reach(index, index);
    }
    if (script.parent == kNone && script.owner != kNone && TakesTime(program_.PlanOf(script.owner)))
      reach(size, size);
    return firsts;
  }

  const Outline& outline_;
  const Program& program_;
  std::map<ScriptId, std::vector<int32_t>> firsts_;
};

// The scenario's own waits for all of it, from that step on. Each lasts until the answer or the next rest.
std::vector<Point> OwnWaitsFor(const Outline& outline, ThingId thing, int32_t from) {
  const WorkPlan* plan = outline.PlanAt(thing);
  const auto is_all_of_it = [&](const auto& named) {
    return named.first == thing && (plan == nullptr || named.second.count == plan->count);
  };
  std::vector<Point> waits;
  for (const Point wait : outline.LifeOf(thing).waits) {
    if (wait.script != kRootScript || wait.index < from) continue;
    const Selection& awaited = outline.program().scripts[kRootScript].instructions[wait.index].awaited;
    if (std::ranges::any_of(outline.ThingsIn(awaited), is_all_of_it)) waits.push_back(wait);
  }
  return waits;
}

void AddPausesOf(Outline& outline, const ProgressBounds& at_rest, Pauses& pauses, ThingId thing) {
  Life& life = outline.LifeOf(thing);
  const bool answers = at_rest.HasAnswered(thing);
  const auto add = [&](Point pause) {
    life.started.push_back(pause);
    if (answers) life.answered.push_back(pause);
  };
  // Outwards, for as long as the step further out is sure to lead to this one by the next rest.
  for (Point at = life.made;; at = outline.EntryOf(at.script)) {
    if (const std::optional<Point> pause = pauses.FirstAfter(at)) add(*pause);
    if (at.script == kRootScript) {
      std::ranges::for_each(OwnWaitsFor(outline, thing, at.index), add);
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

void MarkFirstPauses(Outline& outline) {
  Pauses pauses(outline);
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    Life& life = outline.LifeOf(thing);
    if (life.made.script != kRootScript) continue;
    life.first_pause = pauses.FirstAfter(life.made);
    for (const Point wait : OwnWaitsFor(outline, thing, life.made.index)) {
      if (!life.first_pause || wait.index < life.first_pause->index) life.first_pause = wait;
    }
  }
}

void AddPauses(Outline& outline, const ProgressBounds& at_rest) {
  Pauses pauses(outline);
  for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
    if (at_rest.HasStarted(thing)) AddPausesOf(outline, at_rest, pauses, thing);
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
