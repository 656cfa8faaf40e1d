#include "sim/check/proof/progress.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

// Waits can form a circle.
constexpr int kDeepestWait = 64;

}  // namespace

ProgressBounds::ProgressBounds(const Outline& outline, const Fleet& fleet, const std::vector<bool>& exposed,
                               Rest rest, IdleCluster& idle)
    : outline_(outline),
      program_(outline.program()),
      exposed_(exposed),
      rest_(rest),
      grips_(outline.thing_count(), Grip::kAll),
      has_room_(outline.thing_count()),
      reached_(program_.scripts.size()) {
  for (const WorkPlan& plan : program_.plans) {
    if (plan.kind == WorkKind::kTask && !plan.bodies.empty() && LendsWheneverItStops(plan.bodies[0]) &&
        (rest == Rest::kFinal || !TakesTime(plan)))
      grips_[outline.ThingOf(plan.first)] = Grip::kAllButCpu;
  }
  do {
    for (ThingId thing{0}; thing < outline.thing_count(); ++thing) {
      if (grips_[thing] != Grip::kNothing && HasEnded(thing)) grips_[thing] = Grip::kNothing;
    }
  } while (outline.Spend(outline.thing_count()) && FindRoom(fleet, idle));
}

// Returns whether it found any that is new.
bool ProgressBounds::FindRoom(const Fleet& fleet, IdleCluster& idle) {
  Claims claims(outline_, fleet, grips_, idle);
  std::vector<ThingId> found;
  bool may_be_blocked = false;
  for (ThingId thing{0}; thing < outline_.thing_count(); ++thing) {
    if (has_room_[thing]) continue;
    if (claims.HasRoomFor(thing)) {
      found.push_back(thing);
    } else {
      may_be_blocked |= exposed_[thing] && outline_.GroupAt(thing) != nullptr;
    }
  }
  const bool is_at_an_end = found.empty();
  for (ThingId thing{0}; is_at_an_end && thing < outline_.thing_count(); ++thing) {
    const std::optional<Point> gate = has_room_[thing] ? std::nullopt : GateOf(thing);
    if (gate && claims.HasRoomBeforeLaterThings(thing, *gate)) found.push_back(thing);
  }
  // A group that cannot replace its lost bundles keeps all others from being tried.
  if (may_be_blocked) std::erase_if(found, [&](ThingId thing) { return outline_.GroupAt(thing) != nullptr; });
  for (const ThingId thing : found) has_room_[thing] = true;
  return !found.empty();
}

// A step that is not through at some rest at which the thing waits, if it waits at any.
std::optional<Point> ProgressBounds::GateOf(ThingId thing) const {
  const Life& life = outline_.LifeOf(thing);
  const auto wait = std::ranges::find(life.started, life.made.script, &Point::script);
  if (wait != life.started.end()) return *wait;
  // Holders that end later are still there at its first rest.
  return rest_ == Rest::kAny ? life.first_pause : std::nullopt;
}

bool ProgressBounds::LendsWheneverItStops(ScriptId script) const {
  return std::ranges::all_of(program_.scripts[script].instructions, [&](const Instruction& step) {
    if (step.op == Op::kFork) {
      return std::ranges::all_of(step.members,
                                 [&](int32_t strand) { return LendsWheneverItStops(ScriptId(strand)); });
    }
    if (step.op == Op::kSleep) return rest_ == Rest::kFinal;
    return step.op != Op::kWait || !std::get<WaitStep>(step.step->action).whole_group ||
           std::ranges::any_of(step.awaited, [](const SubjectRange& range) {
             return range.first.kind == SubjectKind::kWork && range.count > 0;
           });
  });
}

// The step that the script is known to have come to; kNone if it is not known to have begun.
int32_t ProgressBounds::KnownIndexIn(ScriptId script, const Given& given) const {
  for (Point at = given.reached; at.script != kNone; at = outline_.EntryOf(at.script)) {
    if (at.script == script) return at.index;
  }
  return kNone;
}

bool ProgressBounds::IsPlaced(GroupId group, const Given& given) const {
  if (has_room_[Outline::ThingOf(group)] || group == given.placed) return true;
  if (given.reached.script == kNone) return false;
  for (WorkId owner = program_.scripts[given.reached.script].owner; owner != kNone;
       owner = program_.OwnerOf(owner)) {
    if (program_.PlanOf(owner).group == group) return true;
  }
  return false;
}

bool ProgressBounds::HasStarted(ThingId thing, const Given& given) const {
  const WorkPlan* plan = outline_.PlanAt(thing);
  if (plan == nullptr) return IsPlaced(outline_.GroupAt(thing)->id, given);
  if (thing == given.started) return true;
  if (!has_room_[thing] || plan->group == kNone) return has_room_[thing];
  const Life& group = outline_.LifeOf(Outline::ThingOf(plan->group));
  const Point made = outline_.LifeOf(thing).made;
  return IsPlaced(plan->group, given) &&
         (outline_.Precedes(group.made, made) || outline_.AnyPrecedes(group.started, made));
}

bool ProgressBounds::HasAnswered(ThingId thing) const {
  const WorkPlan* plan = outline_.PlanAt(thing);
  if (plan == nullptr) return HasStarted(thing);
  return HasAnswered(thing, {{SubjectKind::kWork, kNone, plan->first}, plan->count}, {}, 0);
}

bool ProgressBounds::HasAnswered(ThingId thing, const SubjectRange& copies, const Given& given,
                                 int depth) const {
  if (given.reached.script != kNone && !exposed_[thing] &&
      outline_.AnyPrecedes(outline_.LifeOf(thing).answered, given.reached))
    return true;
  const bool has_started = HasStarted(thing, given);
  const WorkPlan* plan = outline_.PlanAt(thing);
  if (plan != nullptr && rest_ == Rest::kAny && TakesTime(*plan)) return false;
  if (plan == nullptr || plan->bodies.empty()) return has_started;
  for (WorkId copy = copies.first.work(); copy < copies.first.index + copies.count; ++copy) {
    const ScriptId body = plan->BodyOf(copy);
    if (!(has_started || KnownIndexIn(body, given) != kNone) || !Completes(body, given, depth + 1))
      return false;
  }
  return true;
}

// Whether a script that has come to `from` has gone on to `end`.
bool ProgressBounds::Passes(Point from, int32_t end, const Given& given, int depth) const {
  // The scenario takes its own steps whatever waits, but only from rest.
  if (from.script == kRootScript) return rest_ == Rest::kFinal;
  const ScriptPlan& script = program_.scripts[from.script];
  for (Point at = from; at.index < std::min<int64_t>(end, std::ssize(script.instructions)); ++at.index) {
    const Instruction& step = script.instructions[at.index];
    if (depth > kDeepestWait || !outline_.Spend()) return false;
    if (step.op == Op::kSleep && step.duration > 0 && rest_ == Rest::kAny) return false;
    const auto completes = [&](int32_t strand) { return Completes(ScriptId(strand), given, depth + 1); };
    if (step.op == Op::kFork && script.may_block && !std::ranges::all_of(step.members, completes))
      return false;
    if (step.op != Op::kWait || !outline_.Blocks(at.script, step)) continue;
    for (const auto& [thing, copies] : outline_.ThingsIn(step.awaited)) {
      const Life& life = outline_.LifeOf(thing);
      const bool is_made = outline_.Precedes(life.made, at) || outline_.AnyPrecedes(life.started, at);
      if (!is_made || !HasAnswered(thing, copies, given, depth)) return false;
    }
  }
  return true;
}

bool ProgressBounds::IsReached(Point point) const {
  int32_t& reached = reached_[point.script];
  while (reached < point.index && Passes({point.script, reached}, reached + 1, {}, 0)) ++reached;
  return reached >= point.index;
}

bool ProgressBounds::Completes(ScriptId script, const Given& given, int depth) const {
  return Passes({script, std::max(0, KnownIndexIn(script, given))}, INT32_MAX, given, depth);
}

// Whether each copy that has started has also ended.
bool ProgressBounds::HasEnded(ThingId thing) const {
  const WorkPlan* plan = outline_.PlanAt(thing);
  const auto ends_at_once = [&](const WorkPlan& work) { return rest_ == Rest::kFinal || !TakesTime(work); };
  const auto completes = [&](ScriptId body) { return Completes(body, {.reached = {body, 0}}, 0); };
  if (plan != nullptr && EndsByItself(*plan) && ends_at_once(*plan) &&
      std::ranges::all_of(plan->bodies, completes))
    return true;
  const Life& life = outline_.LifeOf(thing);
  const Given given{life.made, plan != nullptr && plan->count == 1 ? thing : kNone,
                    plan != nullptr ? plan->group : outline_.GroupAt(thing)->id};
  return std::ranges::any_of(life.endings, [&](const Ending& ending) {
    const ScriptId script = ending.at.script;
    const int32_t from = KnownIndexIn(script, given);
    if (!ending.is_sure || from == kNone) return false;
    if (ending.at == outline_.EndOf(script) && !ends_at_once(program_.PlanOf(program_.scripts[script].owner)))
      return false;
    return Passes({script, from}, ending.at.index, given, 0);
  });
}

}  // namespace pgsim::sim
