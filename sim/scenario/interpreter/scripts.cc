#include "sim/scenario/interpreter/scripts.h"

#include <algorithm>

#include "sim/scenario/interpreter/act.h"
#include "sim/scenario/interpreter/occupy_gpus.h"

namespace pgsim::sim {
namespace {

// Null after the last.
const Instruction* NextInstruction(const World& world, ScriptId id) {
  const std::vector<Instruction>& instructions = world.program->scripts[id].instructions;
  return world.scripts[id].next < std::ssize(instructions) ? &instructions[world.scripts[id].next] : nullptr;
}

void StartScript(World& world, ScriptId id) {
  world.scripts[id].next = 0;
  ResumeScript(world, id);
}

// Its strands too. Ray has dropped its waits.
void StopScript(World& world, ScriptId id) {
  Script& script = world.scripts[id];
  if (script.state == ScriptState::kBusy && world.CurrentInstruction(id).op == Op::kFork) {
    for (const int32_t strand : world.CurrentInstruction(id).members) StopScript(world, ScriptId(strand));
  } else if (script.state == ScriptState::kBusy || script.state == ScriptState::kRunnable) {
    std::erase_if(world.turns, [&](const Turn& turn) { return turn.script == id; });
  }
  script = {.next = script.next, .instants = script.instants};
}

// Its own steps are through, or it has none.
void ContinueAfterSteps(Driver& driver, WorkId id) {
  const WorkPlan& plan = driver.program.PlanOf(id);
  if (plan.kind == WorkKind::kActor && !plan.duration) {
    driver.Submit(plan.script, call::Answer{id});
  } else {
    // An end with no steps before it is an event of its own, so that concurrent tasks overlap as on Ray.
    const Time duration = plan.duration.value_or(0);
    driver.Submit(plan.script, call::Finish{id, duration > 0 || plan.bodies.empty() ? std::optional(duration)
                                                                                    : std::nullopt});
  }
}

void BeginWait(Driver& driver, ScriptId id, const Instruction& instruction) {
  const Instruction* next = NextInstruction(driver.world, id);
  // The scenario's own wait lasts only until the cluster is at rest.
  const bool blocks =
      id == kRootScript ? next != nullptr && next->joins_burst : driver.program.scripts[id].may_block;
  if (!blocks || !Await(driver, id, instruction, instruction.goes_on)) ResumeScript(driver.world, id);
}

void Sleep(Driver& driver, ScriptId id, Time duration) {
  driver.world.scripts[id].state = ScriptState::kSleeping;
  if (id == kRootScript) {
    driver.world.root_wakes_at = driver.world.TimeAfter(duration);
  } else if (!driver.Submit(id, call::Block{.timeout = duration})) {
    ResumeScript(driver.world, id);
  }
}

void Fork(World& world, ScriptId id, const Instruction& instruction) {
  for (const int32_t strand : instruction.members) StartScript(world, ScriptId(strand));
  if (!world.program->scripts[id].may_block || instruction.members.empty()) return ResumeScript(world, id);
  world.scripts[id].state = ScriptState::kBusy;
  world.scripts[id].outstanding = static_cast<int32_t>(instruction.members.size());
}

void EndScript(Driver& driver, ScriptId id) {
  const ScriptPlan& plan = driver.program.scripts[id];
  driver.world.scripts[id].state = ScriptState::kIdle;
  if (plan.parent == kNone) {
    if (!LoopsForEver(driver.program, id)) ContinueAfterSteps(driver, plan.owner);
  } else if (driver.program.scripts[plan.parent].may_block) {
    CompleteOne(driver.world, plan.parent);
  }
}

// A driver that paused would find them over.
void TellOfUnfinishedTasks(Driver& driver, const Instruction& call) {
  constexpr int kMostStepsBack = 8;
  const Party later = call.op == Op::kSubmit ? Party{.work = WorkId(call.members[0])}
                                             : Party{.group = GroupId(call.members[0])};
  for (const Instruction* step = &call; step->joins_burst && &call - step < kMostStepsBack;) {
    --step;
    if (step->op != Op::kSubmit || step->members.empty() ||
        !driver.program.PlanOf(WorkId(step->members[0])).IsInstant())
      continue;
    const auto active = std::ranges::find_if(
        step->members, [&](int32_t task) { return driver.world.work[WorkId(task)].IsActive(); });
    if (active != step->members.end())
      driver.OnNotice({.kind = NoticeKind::kOvertook,
                       .group = later.group,
                       .work = later.work,
                       .passed = {.work = WorkId(*active)},
                       .lag = Lag::kUnfinished});
  }
}

void BeginMembers(Driver& driver, ScriptId id, const Instruction& instruction) {
  World& world = driver.world;
  if (instruction.members.empty()) return ResumeScript(world, id);
  world.scripts[id].state = ScriptState::kBusy;
  world.scripts[id].outstanding = static_cast<int32_t>(instruction.members.size());
  if (world.keeps_history && (instruction.op == Op::kSubmit || instruction.op == Op::kCreateGroup ||
                              instruction.Is(Action::kRemoveGroup)))
    TellOfUnfinishedTasks(driver, instruction);
  // What a live cluster has is there already, so its order is no choice.
  const bool is_live = instruction.op == Op::kSubmit && std::get<WorkStep>(instruction.step->action).is_live;
  if (instruction.members.size() == 1 || is_live || SubmitsAtOnce(world, id, instruction)) {
    for (const int32_t member : instruction.members) ActOnMember(driver, id, member);
    return;
  }
  for (const int32_t member : instruction.members)
    world.turns.push_back({TurnKind::kMember, id, instruction.SubjectOf(member)});
}

// Steps that would cut an instant task short, or look at it, come after it.
bool FollowsInstants(const Instruction* instruction) {
  return instruction == nullptr || (instruction->op != Op::kSubmit && instruction->op != Op::kCreateGroup &&
                                    instruction->op != Op::kWait && instruction->op != Op::kFork);
}

bool MustSettle(const World& world, ScriptId id) {
  const Instruction* next = NextInstruction(world, id);
  return (world.scripts[id].instants > 0 && FollowsInstants(next)) ||
         ((next == nullptr || !next->joins_burst) && HasCallsInFlight(world, id));
}

}  // namespace

bool SubmitsAtOnce(const World& world, ScriptId id, const Instruction& instruction) {
  return instruction.op == Op::kSubmit && (instruction.goes_on || HasCallsInFlight(world, id));
}

bool Await(Driver& driver, ScriptId id, const Instruction& wait, bool goes_on) {
  const Awaited of_groups =
      std::get<WaitStep>(wait.step->action).whole_group ? Awaited::kWholeGroup : Awaited::kAnyBundle;
  call::Block block;
  for (const Subject& subject : Flatten(wait.awaited)) {
    block.targets.push_back(subject.kind == SubjectKind::kWork
                                ? WaitTarget{Awaited::kWork, {.work = subject.work()}}
                                : WaitTarget{of_groups, {.group = subject.group()}});
  }
  const bool is_blocked = driver.Submit(id, std::move(block), goes_on);
  if (is_blocked) driver.world.scripts[id].state = ScriptState::kWaiting;
  return is_blocked;
}

void BeginBody(Driver& driver, WorkId id) {
  const WorkPlan& plan = driver.program.PlanOf(id);
  if (plan.IsInstant()) ++driver.world.scripts[plan.script].instants;
  plan.bodies.empty() ? ContinueAfterSteps(driver, id) : StartScript(driver.world, plan.BodyOf(id));
}

void StopBody(World& world, WorkId id) {
  const WorkPlan& plan = world.program->PlanOf(id);
  if (!plan.bodies.empty()) StopScript(world, plan.BodyOf(id));
  if (plan.IsInstant()) --world.scripts[plan.script].instants;
}

void ResumeScript(World& world, ScriptId id) {
  world.scripts[id].state = ScriptState::kRunnable;
  const Instruction* next = NextInstruction(world, id);
  if (id != kRootScript || (next != nullptr && next->joins_burst))
    world.turns.push_back({TurnKind::kStep, id});
}

void ResumeIfSettled(World& world, ScriptId id) {
  if (world.scripts[id].state == ScriptState::kSettling && !MustSettle(world, id)) ResumeScript(world, id);
}

void CompleteOne(World& world, ScriptId id) {
  if (--world.scripts[id].outstanding == 0) ResumeScript(world, id);
}

void TakeStep(Driver& driver, ScriptId id) {
  Script& script = driver.world.scripts[id];
  const Instruction* instruction = NextInstruction(driver.world, id);
  if (MustSettle(driver.world, id)) {
    script.state = ScriptState::kSettling;
    return;
  }
  if (instruction == nullptr) return EndScript(driver, id);
  if (id == kRootScript) driver.Report(TraceKind::kRootStep, {.index = script.next});
  ++script.next;
  if (instruction->op == Op::kWait) return BeginWait(driver, id, *instruction);
  if (instruction->op == Op::kSleep) return Sleep(driver, id, instruction->duration);
  instruction->op == Op::kFork ? Fork(driver.world, id, *instruction)
                               : BeginMembers(driver, id, *instruction);
}

void ActOnMember(Driver& driver, ScriptId id, int32_t member) {
  const Outcome outcome = Act(driver, id, member);
  if (outcome == Outcome::kNoEffect) driver.Report(TraceKind::kNoEffect, {}, id);
  // The step may have ended the very job or parent that took it.
  Script& script = driver.world.scripts[id];
  if (script.state != ScriptState::kBusy) return;
  CompleteOne(driver.world, id);
  if (outcome == Outcome::kRaised)
    script.next = static_cast<int32_t>(driver.program.scripts[id].instructions.size());
}

}  // namespace pgsim::sim
