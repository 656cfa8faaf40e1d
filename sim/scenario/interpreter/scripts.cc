#include "sim/scenario/interpreter/scripts.h"

#include <algorithm>

#include "sim/ray/core/groups.h"
#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/ray/core/ledger.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/ray/core/nodes.h"
#include "sim/scenario/interpreter/ranks.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

// The task that gives its CPU back during the script's current wait. Only a task does, and only in `ray.get`.
WorkId LendingTask(const World& world, ScriptId script) {
  const Instruction& wait = world.CurrentInstruction(script);
  const WorkId owner = world.program->scripts[script].owner;
  const bool is_get = std::any_of(wait.awaited.begin(), wait.awaited.end(), [&](const SubjectRange& range) {
    return AwaitedKind(wait, range.first.kind) != Awaited::kWholeGroup;
  });
  return is_get && owner != kNone && world.program->PlanOf(owner).kind == WorkKind::kTask ? owner : kNone;
}

void ForgetWaits(World& world, ScriptId id) {
  const Instruction& wait = world.CurrentInstruction(id);
  for (const Subject& subject : Flatten(wait.awaited))
    world.waits.erase({AwaitedKind(wait, subject.kind), subject.index, id});
}

// Whether waiting for it raises, which ends the wait for everything else too.
bool Raises(const World& world, Awaited kind, int32_t target) {
  if (kind == Awaited::kWork)
    return world.work[target].state == WorkState::kDead || world.work[target].state == WorkState::kRejected;
  const GroupState state = world.groups[world.latest_group[target]].state;
  return state == GroupState::kRejected || (kind == Awaited::kWholeGroup && state == GroupState::kRemoved);
}

void EndWaits(World& world, Awaited kind, int32_t target) {
  while (true) {
    const auto wait = world.waits.lower_bound({kind, target, kNone});
    if (wait == world.waits.end() || wait->kind != kind || wait->target != target) return;
    const ScriptId script = wait->script;
    world.waits.erase(wait);
    if (Raises(world, kind, target)) {
      ForgetWaits(world, script);
      world.scripts[script].outstanding = 1;
    }
    CompleteOne(world, script);
  }
}

void BeginWait(const Context& context, ScriptId id, const Instruction& instruction) {
  World& world = context.world;
  Script& script = world.scripts[id];
  const std::vector<Subject> subjects = Flatten(instruction.awaited);
  const auto raises = [&](const Subject& s) {
    return Raises(world, AwaitedKind(instruction, s.kind), s.index);
  };
  if (!context.program.scripts[id].may_block || std::any_of(subjects.begin(), subjects.end(), raises))
    return ResumeScript(world, id);
  for (const Subject& subject : subjects) {
    const Awaited kind = AwaitedKind(instruction, subject.kind);
    if (!IsAnswered(world, kind, subject.index) && world.waits.insert({kind, subject.index, id}).second)
      ++script.outstanding;
  }
  if (script.outstanding == 0) return ResumeScript(world, id);
  script.state = ScriptState::kWaiting;
  const WorkId task = LendingTask(world, id);
  if (task != kNone && world.work[task].blocked++ == 0) {
    LendCpu(world, task);
    context.Report(TraceKind::kWorkBlocked, task);
  }
}

void Wake(const Context& context, ScriptId id) {
  const WorkId task = LendingTask(context.world, id);
  if (--context.world.work[task].blocked == 0) {
    context.world.work[task].woke = true;
    ReclaimCpu(context.world, task);
    context.Report(TraceKind::kWorkWoke, task);
  }
  ResumeScript(context.world, id);
}

void Sleep(World& world, ScriptId id, Time duration) {
  Script& script = world.scripts[id];
  script.wakes_at = TimeAfter(world, duration);
  script.state = ScriptState::kSleeping;
  if (id == kRootScript) return;
  if (script.wakes_at == world.now) return ResumeScript(world, id);
  world.timers.insert({script.wakes_at, EventKind::kStep, id});
}

void Fork(World& world, ScriptId id, const Instruction& instruction) {
  for (const ScriptId strand : instruction.members) StartScript(world, strand);
  if (!world.program->scripts[id].may_block || instruction.members.empty()) return ResumeScript(world, id);
  world.scripts[id].state = ScriptState::kBusy;
  world.scripts[id].outstanding = static_cast<int32_t>(instruction.members.size());
}

void EndScript(const Context& context, ScriptId id) {
  const ScriptPlan& plan = context.program.scripts[id];
  context.world.scripts[id].state = ScriptState::kIdle;
  if (plan.parent == kNone) {
    if (!LoopsForEver(context.program, plan.owner)) ContinueAfterSteps(context, plan.owner);
  } else if (context.program.scripts[plan.parent].may_block) {
    CompleteOne(context.world, plan.parent);
  }
}

bool KillActor(const Context& context, WorkId actor, bool no_restart) {
  if (!context.world.work[actor].IsActive()) return false;
  (no_restart ? KillWork : LoseWorker)(context, actor, Cause::kKilled);
  return true;
}

bool Act(const Context& context, ScriptId id, int32_t member) {
  const Instruction& instruction = context.world.CurrentInstruction(id);
  const auto& action = instruction.step->action;
  switch (instruction.op) {
    case Op::kSubmit:
      SubmitWork(context, member);
      return true;
    case Op::kCreateGroup:
      CreateGroup(context, member);
      return true;
    case Op::kRemoveGroup:
      return RemoveGroup(context, context.world.latest_group[member]);
    case Op::kKillActor:
      return KillActor(context, member, std::get<KillActorStep>(action).no_restart);
    case Op::kAddNode:
      return JoinNode(context, member);
    case Op::kKillNode:
      return KillNode(context, member);
    case Op::kDrainNode:
      return DrainNode(context, member, std::get<DrainNodeStep>(action).only_if_idle);
    case Op::kStartHostJob:
    case Op::kStopHostJob:
      return ActOnHostJob(context, id, member);
    case Op::kRank:
      return AssignRanks(context, member);
    default:
      context.observer.OnExpectation(context.world, member);
      return true;
  }
}

void BeginMembers(const Context& context, ScriptId id, const Instruction& instruction) {
  World& world = context.world;
  if (instruction.members.empty()) return ResumeScript(world, id);
  if (instruction.op == Op::kSubmit && context.program.PlanOf(instruction.members[0]).request_timeout) {
    world.agenda.others.push_back({EventKind::kRequest, instruction.members[0]});
    return ResumeScript(world, id);
  }
  world.scripts[id].state = ScriptState::kBusy;
  world.scripts[id].outstanding = static_cast<int32_t>(instruction.members.size());
  if (instruction.members.size() == 1) return ActOnMember(context, id, instruction.members[0]);
  for (const int32_t member : instruction.members)
    world.agenda.others.push_back({EventKind::kMember, id, member});
}

// Steps that would cut an instant task short, or look at it, come after it.
bool FollowsInstants(const Instruction* instruction) {
  return instruction == nullptr || (instruction->op != Op::kSubmit && instruction->op != Op::kCreateGroup &&
                                    instruction->op != Op::kWait && instruction->op != Op::kFork);
}

}  // namespace

Time TimeAfter(const World& world, Time duration) {
  return std::min(world.now, kNever - 1 - duration) + duration;
}

void StartScript(World& world, ScriptId id) {
  world.scripts[id].next = 0;
  ResumeScript(world, id);
}

void ResumeScript(World& world, ScriptId id) {
  world.scripts[id].state = ScriptState::kRunnable;
  world.scripts[id].wakes_at = kNever;
  if (id != kRootScript) world.agenda.others.push_back({EventKind::kStep, id});
}

void CompleteOne(World& world, ScriptId id) {
  Script& script = world.scripts[id];
  if (--script.outstanding > 0) return;
  if (script.state != ScriptState::kWaiting || LendingTask(world, id) == kNone)
    return ResumeScript(world, id);
  script.state = ScriptState::kWaking;
  world.agenda.wakes.push_back(id);
}

void StopScript(World& world, ScriptId id) {
  if (id == kNone || world.scripts[id].state == ScriptState::kIdle) return;
  Script& script = world.scripts[id];
  if (script.state == ScriptState::kWaiting) {
    ForgetWaits(world, id);
  } else if (script.state == ScriptState::kWaking) {
    std::erase(world.agenda.wakes, id);
  } else if (script.state == ScriptState::kSleeping) {
    world.timers.erase({script.wakes_at, EventKind::kStep, id});
  } else if (script.state == ScriptState::kBusy && world.CurrentInstruction(id).op == Op::kFork) {
    for (const ScriptId strand : world.CurrentInstruction(id).members) StopScript(world, strand);
  } else {
    std::erase_if(world.agenda.others, [&](const Event& event) {
      return event.subject == id && (event.kind == EventKind::kStep || event.kind == EventKind::kMember);
    });
  }
  script = {.next = script.next, .instants = script.instants};
}

void TakeStep(const Context& context, ScriptId id) {
  Script& script = context.world.scripts[id];
  if (script.state == ScriptState::kWaking) return Wake(context, id);
  const std::vector<Instruction>& instructions = context.program.scripts[id].instructions;
  const Instruction* instruction =
      script.next < std::ssize(instructions) ? &instructions[script.next] : nullptr;
  if (script.instants > 0 && FollowsInstants(instruction)) {
    script.state = ScriptState::kSettling;
    return;
  }
  if (instruction == nullptr) return EndScript(context, id);
  ++script.next;
  switch (instruction->op) {
    case Op::kWait:
      return BeginWait(context, id, *instruction);
    case Op::kSleep:
      return Sleep(context.world, id, instruction->duration);
    case Op::kFork:
      return Fork(context.world, id, *instruction);
    default:
      return BeginMembers(context, id, *instruction);
  }
}

void ActOnMember(const Context& context, ScriptId id, int32_t member) {
  if (!Act(context, id, member)) context.Report(TraceKind::kNoEffect, id);
  // The step may have ended the very job or parent that took it.
  Script& script = context.world.scripts[id];
  if (script.state != ScriptState::kBusy) return;
  // A framework that fails its own test raises, and goes no further.
  const World& world = context.world;
  const bool has_raised = world.CurrentInstruction(id).op == Op::kCreateGroup &&
                          world.groups[world.latest_group[member]].failed_precondition;
  CompleteOne(context.world, id);
  if (has_raised) script.next = static_cast<int32_t>(context.program.scripts[id].instructions.size());
}

Awaited AwaitedKind(const Instruction& wait, SubjectKind subject) {
  if (subject == SubjectKind::kWork) return Awaited::kWork;
  return std::get<WaitStep>(wait.step->action).whole_group ? Awaited::kWholeGroup : Awaited::kAnyBundle;
}

bool IsAnswered(const World& world, Awaited kind, int32_t target) {
  if (kind == Awaited::kWork) return world.work[target].answered;
  const Group& group = world.groups[world.latest_group[target]];
  if (Raises(world, kind, target)) return true;
  if (kind == Awaited::kWholeGroup) return group.state == GroupState::kCreated;
  // `pg.ready()` is a task that asks for nothing, in any bundle.
  return std::any_of(group.placed.begin(), group.placed.end(),
                     [&](int32_t bundle) { return world.cluster.IsUsable(group.bundles[bundle].node); });
}

void AnswerWork(World& world, WorkId work) {
  world.work[work].answered = true;
  EndWaits(world, Awaited::kWork, work);
  if (world.program->PlanOf(work).request_timeout) NoteLoopAnswer(world, work);
}

void AnswerGroup(World& world, GroupId group) {
  const GroupId plan = world.groups[group].plan;
  for (const Awaited kind : {Awaited::kAnyBundle, Awaited::kWholeGroup}) {
    if (IsAnswered(world, kind, plan)) EndWaits(world, kind, plan);
  }
}

void NoteInstantEnded(World& world, ScriptId id) {
  Script& script = world.scripts[id];
  if (--script.instants == 0 && script.state == ScriptState::kSettling) ResumeScript(world, id);
}

}  // namespace pgsim::sim
