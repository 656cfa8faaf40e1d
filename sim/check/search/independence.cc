#include "sim/check/search/independence.h"

#include <algorithm>

#include "sim/ray/core/lease_queues.h"
#include "sim/ray/core/placing.h"
#include "sim/scenario/interpreter/scripts.h"

namespace pgsim::sim {
namespace {

// What the scenario itself may do before the cluster next comes to rest.
std::span<const Instruction> RestOfBurst(const World& world) {
  const auto left =
      std::span(world.program->scripts[kRootScript].instructions).subspan(world.scripts[kRootScript].next);
  if (world.scripts[kRootScript].state == ScriptState::kSleeping) return {};
  return {left.begin(), std::ranges::find(left, false, &Instruction::joins_burst)};
}

// A retry that fails whatever is chosen loses nothing: any later change brings another.
bool IsFutileAttempt(const World& world, const Symmetry& symmetry, GroupId id) {
  const Group& group = world.groups[id];
  if (group.queueing != Queueing::kBackedOff && group.queueing != Queueing::kSpinning) return false;
  // A later attempt might park it instead, which takes its next chance away.
  if (symmetry.has_restarts && (!symmetry.is_calm || !world.draining.empty())) return false;
  FirstChooser chooser;
  const Attempt attempt = PlaceByPolicy(world, id, chooser).attempt;
  const AttemptStatus status = attempt.status;
  if (status == AttemptStatus::kInfeasible)
    return group.queueing == Queueing::kBackedOff && !symmetry.has_joins;
  return status == AttemptStatus::kFailed && (!attempt.met_tie || ExceedsAllFreeRoom(world, id));
}

// An error ends a wait early. In a calm scenario, what a script has itself submitted without one stays sound,
// unless Ray gives up on it or its group is removed.
bool MayRaise(const Program& program, ScriptId script, const Instruction& wait) {
  return std::any_of(wait.awaited.begin(), wait.awaited.end(), [&](const SubjectRange& range) {
    if (range.first.kind == SubjectKind::kGroup) return program.groups[range.first.index].script != script;
    if (range.count == 0) return false;
    const WorkPlan& plan = program.PlanOf(range.first.work());
    const bool is_in_foreign_group = plan.group != kNone && program.groups[plan.group].script != script &&
                                     program.groups[plan.group].script != kRootScript;
    const bool is_alone = wait.awaited.size() == 1;
    return !is_alone &&
           (plan.script != script || plan.HasHardAffinity() || plan.pinned_by_label || is_in_foreign_group);
  });
}

// Answers, for one piece of work in its own bundle, whether anything else could get in its way.
class BundleWatch {
 public:
  BundleWatch(const World& world, WorkId work)
      : world_(world),
        program_(*world.program),
        work_(work),
        plan_(program_.PlanOf(work)),
        index_(plan_.BundleOf(work)) {
    for (WorkId owner = program_.OwnerOf(work); owner != kNone; owner = program_.OwnerOf(owner)) {
      has_parent_ |= program_.PlanOf(owner).kind != WorkKind::kJob;
      ancestor_is_ending_ |= world.work[owner].ends_at == world.now;
    }
  }

  bool IsUndisturbed() const {
    const Group& group = world_.groups[world_.LatestOf(plan_.group)];
    // Work that is submitted before its group is placed is only parked, and can start as late as any other.
    const bool only_parks =
        group.state == GroupState::kPending && world_.work[work_].state == WorkState::kNotSubmitted;
    if ((group.state != GroupState::kCreated && !only_parks) || ancestor_is_ending_ || HasRival())
      return false;
    for (ScriptId script = kRootScript + 1; script < std::ssize(world_.scripts); ++script) {
      const ScriptPlan& plan = program_.scripts[script];
      const bool is_live = world_.scripts[script].state != ScriptState::kIdle;
      const bool is_coming = plan.parent == kNone && world_.work[plan.owner].state == WorkState::kPending;
      if (!(is_live || is_coming)) continue;
      // The members of a step that is under way are still to come.
      const bool is_busy = world_.scripts[script].state == ScriptState::kBusy;
      if (is_busy && world_.CurrentInstruction(script).op != Op::kFork &&
          Touches(world_.CurrentInstruction(script)))
        return false;
      if (!IsHeldUp(script) && Touches(script, is_live ? world_.scripts[script].next : 0)) return false;
    }
    return !IsRootBusyWithRival() &&
           (IsHeldUp(kRootScript) ||
            std::ranges::none_of(RestOfBurst(world_), [&](const Instruction& i) { return Touches(i); }));
  }

 private:
  bool Competes(const WorkPlan& other) const {
    return other.group == plan_.group && !other.placement.empty() && !plan_.placement.empty() &&
           (other.each_bundle || other.bundle_index == kAnyBundle || other.bundle_index == index_);
  }

  // Work that is already on its way into, or out of, the same bundle.
  bool HasRival() const {
    for (const PlanId user : program_.users[plan_.group]) {
      const WorkPlan& other = program_.plans[user];
      if (!Competes(other)) continue;
      const WorkId first = other.each_bundle ? other.first + index_ : other.first;
      for (WorkId id = first; id < first + (other.each_bundle ? 1 : other.count); ++id) {
        const Work& rival = world_.work[id];
        const bool may_move = rival.state == WorkState::kPending || rival.ends_at == world_.now ||
                              (rival.state == WorkState::kRunning &&
                               (!other.bodies.empty() || program_.OwnerOf(id) != program_.OwnerOf(work_)));
        if (id != work_ && may_move) return true;
      }
    }
    return false;
  }

  bool IsRootBusyWithRival() const {
    return world_.scripts[kRootScript].state == ScriptState::kBusy &&
           Touches(world_.CurrentInstruction(kRootScript));
  }

  bool Awaits(ScriptId script, WorkId work) const {
    return world_.awaited.contains(
        {{Awaited::kWork, {.work = work}}, {program_.scripts[script].owner, script}});
  }

  bool IsSettlingFor(ScriptId id) const {
    const std::vector<Instruction>& steps = program_.scripts[id].instructions;
    const bool ends_burst =
        world_.scripts[id].next == std::ssize(steps) || !steps[world_.scripts[id].next].joins_burst;
    const Work& work = world_.work[work_];
    return work.in_flight
               ? ends_burst
               : plan_.IsInstant() && work.state == WorkState::kRunning && !HasCallsInFlight(world_, id);
  }

  // Whether the script can take no step before the watched work's next event.
  bool IsHeldUp(ScriptId id, int depth = 0) const {
    const Script& script = world_.scripts[id];
    if (depth > std::ssize(world_.scripts)) return false;  // Waits can form a cycle.
    if (script.state == ScriptState::kSleeping) return true;
    if (script.state == ScriptState::kSettling) return id == plan_.script && IsSettlingFor(id);
    if (script.state != ScriptState::kBusy && script.state != ScriptState::kWaiting) return false;
    const Instruction& current = world_.CurrentInstruction(id);
    if (current.op == Op::kSubmit)
      return current.step == plan_.step && id == plan_.script &&
             world_.work[work_].state == WorkState::kNotSubmitted;
    if (current.op == Op::kFork) {
      return std::any_of(current.members.begin(), current.members.end(),
                         [&](int32_t strand) { return IsHeldUp(ScriptId(strand), depth + 1); });
    }
    if (current.op != Op::kWait || MayRaise(program_, id, current)) return false;
    if (Awaits(id, work_)) return true;
    for (WorkId owner = program_.OwnerOf(work_); owner != kNone; owner = program_.OwnerOf(owner)) {
      if (Awaits(id, owner) && IsHeldUp(program_.PlanOf(owner).BodyOf(owner), depth + 1)) return true;
    }
    return false;
  }

  bool Covers(const Selection& selection) const {
    return std::any_of(selection.begin(), selection.end(), [&](const SubjectRange& range) {
      const Subject& first = range.first;
      return first.kind == SubjectKind::kRank ||
             (first.kind == SubjectKind::kWork && work_ >= first.index && work_ < first.index + range.count);
    });
  }

  bool Touches(ScriptId script, int32_t from) const {
    const ScriptPlan& plan = program_.scripts[script];
    // Its end may be the end of the work's owner, or of its group's.
    if (plan.owner != kNone && IsAncestor(program_, plan.owner, work_)) return true;
    return std::any_of(plan.instructions.begin() + from, plan.instructions.end(),
                       [&](const Instruction& i) { return Touches(i); });
  }

  bool Touches(const Instruction& instruction) const {
    const std::vector<int32_t>& members = instruction.members;
    const auto any_touches = [&](const auto& scripts) {
      return std::any_of(scripts.begin(), scripts.end(),
                         [&](int32_t script) { return Touches(ScriptId(script), 0); });
    };
    switch (instruction.op) {
      case Op::kSubmit: {
        if (members.empty()) return false;
        const WorkPlan& other = program_.PlanOf(WorkId(members[0]));
        return (Competes(other) && !(&other == &plan_ && (other.each_bundle || other.count == 1))) ||
               any_touches(other.bodies);
      }
      case Op::kFork:
        return any_touches(members);
      case Op::kAction:
        if (!instruction.Is(Action::kRemoveGroup)) return !instruction.Is(Action::kAddNode);
        return has_parent_ || std::count(members.begin(), members.end(), plan_.group) > 0;
      case Op::kExpect: {
        const std::vector<Assertion>& assertions = program_.expectations[members[0]].assertions;
        return std::any_of(assertions.begin(), assertions.end(),
                           [&](const Assertion& assertion) { return Covers(assertion.subjects); });
      }
      case Op::kWait:
        return Covers(instruction.awaited);
      case Op::kCreateGroup:
      case Op::kSleep:
        return false;
      case Op::kRank:
        break;
    }
    return true;
  }

  const World& world_;
  const Program& program_;
  WorkId work_;
  const WorkPlan& plan_;
  int32_t index_;
  bool has_parent_ = false;
  bool ancestor_is_ending_ = false;
};

bool IsAloneInItsBundle(const World& world, WorkId work) {
  const WorkPlan& plan = world.program->PlanOf(work);
  return plan.group != kNone && !ChoosesAmongNodes(plan) && plan.bodies.empty() &&
         BundleWatch(world, work).IsUndisturbed();
}

// Whether no job, parent or strand has an expectation about it.
bool IsUnwatched(const Program& program, WorkId work, ScriptId ignored = kRootScript) {
  const auto names_it = [&](const SubjectRange& range) {
    return range.first.kind == SubjectKind::kWork &&
           program.declaration_of[work] ==
               program.declaration_of[std::min(range.first.work(), program.work_count() - 1)];
  };
  return std::none_of(program.expectations.begin(), program.expectations.end(),
                      [&](const Expectation& expectation) {
                        return expectation.script != kRootScript && expectation.script != ignored &&
                               std::any_of(expectation.assertions.begin(), expectation.assertions.end(),
                                           [&](const Assertion& assertion) {
                                             return std::any_of(assertion.subjects.begin(),
                                                                assertion.subjects.end(), names_it);
                                           });
                      });
}

// Starting a job only lets its steps begin, unless another script looks at it meanwhile.
bool IsUnwatchedJob(const Program& program, WorkId work) {
  return program.PlanOf(work).kind == WorkKind::kJob && IsUnwatched(program, work);
}

// Whether only the script itself, or the end of its own job, can take away what it waits for.
bool AwaitsLastingThings(const Program& program, ScriptId script, const Instruction& wait) {
  return std::all_of(wait.awaited.begin(), wait.awaited.end(), [&](const SubjectRange& range) {
    if (range.first.kind == SubjectKind::kGroup) return program.groups[range.first.index].script == script;
    // An actor that answers and then dies would end a later wait, but not an earlier one.
    return range.count == 0 || program.PlanOf(range.first.work()).script == script;
  });
}

// A step that only makes further events possible.
bool OnlyPrepares(const World& world, ScriptId id) {
  const Program& program = *world.program;
  const ScriptPlan& plan = program.scripts[id];
  const Script& script = world.scripts[id];
  if (script.state != ScriptState::kRunnable) return false;
  // The end of a strand only lets its parent go on.
  if (script.next == std::ssize(plan.instructions)) return plan.parent != kNone;
  const Instruction& instruction = plan.instructions[script.next];
  const WorkKind owner = plan.owner == kNone ? WorkKind::kJob : program.PlanOf(plan.owner).kind;
  if (instruction.op == Op::kWait)
    return owner != WorkKind::kTask && AwaitsLastingThings(program, id, instruction);
  if (instruction.op == Op::kFork) return true;
  if (instruction.op != Op::kSubmit) return false;
  // Work that is only put in flight can arrive as late as it could have been submitted.
  if (!instruction.members.empty() && SubmitsAtOnce(world, id, instruction))
    return owner == WorkKind::kJob && IsUnwatched(program, WorkId(instruction.members[0]), id);
  return instruction.members.size() != 1 ||
         (owner == WorkKind::kJob && IsUnwatchedJob(program, WorkId(instruction.members[0])));
}

// What is not shown to be independent is not.
bool IsIndependent(const World& world, const Occurrence& occurrence) {
  if (const Event* event = std::get_if<Event>(&occurrence)) {
    if (event->kind == EventKind::kFinish || event->kind == EventKind::kArrive)
      return IsAloneInItsBundle(world, event->work);
    return (event->kind == EventKind::kStart || event->kind == EventKind::kMove) &&
           IsAloneInItsBundle(world, HeadOf(world, event->at));
  }
  const Program& program = *world.program;
  const Turn& turn = std::get<Turn>(occurrence);
  if (turn.kind == TurnKind::kStep) return OnlyPrepares(world, turn.script);
  if (turn.kind != TurnKind::kMember || world.CurrentInstruction(turn.script).op != Op::kSubmit) return false;
  const WorkId owner = program.scripts[turn.script].owner;
  const bool is_unkillable = owner == kNone || program.PlanOf(owner).kind == WorkKind::kJob;
  return (is_unkillable && IsUnwatchedJob(program, turn.subject.work())) ||
         IsAloneInItsBundle(world, turn.subject.work());
}

// Restarts and draining nodes set off chains that the tests above do not follow.
bool IsCalm(const World& world, const Symmetry& symmetry) {
  if (!symmetry.is_calm || !world.draining.empty()) return false;
  const auto is_action = [](const Instruction& step) { return step.op == Op::kAction; };
  if (world.scripts.size() > 1 && std::ranges::any_of(RestOfBurst(world), is_action)) return false;
  const Script& root = world.scripts[kRootScript];
  if (root.state == ScriptState::kBusy && world.CurrentInstruction(kRootScript).op != Op::kSubmit)
    return false;
  return std::none_of(
      world.program->scripts.begin(), world.program->scripts.end(),
      [&](const ScriptPlan& plan) { return plan.owner != kNone && world.work[plan.owner].losses > 0; });
}

}  // namespace

std::optional<size_t> FindIndependentEvent(const World& world, const Symmetry& symmetry) {
  const bool is_calm = IsCalm(world, symmetry);
  for (size_t position = 0; position < world.occurrence_count(); ++position) {
    const Occurrence occurrence = world.OccurrenceAt(position);
    const Event* event = std::get_if<Event>(&occurrence);
    if ((event != nullptr && IsMoot(world, *event)) || (is_calm && IsIndependent(world, occurrence)) ||
        (event != nullptr && event->kind == EventKind::kAttempt &&
         IsFutileAttempt(world, symmetry, event->at.group))) {
      return position;
    }
  }
  return std::nullopt;
}

}  // namespace pgsim::sim
