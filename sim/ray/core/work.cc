#include "sim/ray/core/work.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/groups.h"
#include "sim/ray/core/ledger.h"
#include "sim/scenario/interpreter/node_loss.h"
#include "sim/scenario/interpreter/scripts.h"

namespace pgsim::sim {
namespace {

// Visits the instructions of a script and of its strands.
template <typename Visitor>
void ForEachInstruction(const Program& program, ScriptId script, const Visitor& visit) {
  if (script == kNone) return;
  for (const Instruction& instruction : program.scripts[script].instructions) {
    visit(instruction);
    if (instruction.op != Op::kFork) continue;
    for (const ScriptId strand : instruction.members) ForEachInstruction(program, strand, visit);
  }
}

template <typename Visitor>
void ForEachMade(const Program& program, WorkId owner, Op op, const Visitor& visit) {
  ForEachInstruction(program, program.PlanOf(owner).BodyOf(owner), [&](const Instruction& instruction) {
    if (instruction.op != op) return;
    for (const int32_t member : instruction.members) visit(member);
  });
}

bool DiesWithOwner(const WorkPlan& plan) { return !plan.detached && plan.kind != WorkKind::kJob; }

void CountRunningTask(World& world, WorkId id, NodeId node, int32_t by) {
  const WorkPlan& plan = world.program->PlanOf(id);
  if (plan.kind != WorkKind::kTask || plan.group != kNone || AmountIn(plan.held, kCpu) == 0) return;
  const std::pair key{node, plan.work_class};
  world.running_tasks[key] += by;
  if (world.running_tasks[key] == 0) world.running_tasks.erase(key);
}

// Frees whatever active work holds or waits in. `finishing` says that its own end is the current event.
void Release(const Context& context, WorkId id, bool finishing) {
  World& world = context.world;
  Work& work = world.work[id];
  const WorkPlan& plan = context.program.PlanOf(id);
  if (work.state == WorkState::kPending) return WithdrawWork(world, id);
  CountRunningTask(world, id, work.node, -1);
  RefundWork(world, id);
  work.blocked = 0;
  work.woke = false;
  --world.occupants[work.node];
  StopScript(world, plan.BodyOf(id));
  if (plan.IsInstant()) NoteInstantEnded(world, plan.script);
  if (!finishing && work.ends_at != kNever &&
      world.timers.erase({work.ends_at, EventKind::kFinish, id}) == 0) {
    std::erase_if(world.agenda.others, [&](const Event& event) {
      return event.kind == EventKind::kFinish && event.subject == id;
    });
  }
  work.ends_at = kNever;
}

// A job's end also reaches the children of tasks that finished long ago.
void KillDescendants(const Context& context, WorkId owner) {
  ForEachMade(context.program, owner, Op::kSubmit, [&](WorkId child) {
    if (!DiesWithOwner(context.program.PlanOf(child))) return;
    KillDescendants(context, child);
    if (context.world.work[child].IsActive()) KillWork(context, child, Cause::kJobEnded);
  });
}

void RemoveGroupsEndingWith(const Context& context, WorkId ended, WorkId creator) {
  World& world = context.world;
  const Program& program = context.program;
  ForEachMade(program, creator, Op::kCreateGroup, [&](GroupId plan) {
    if (program.groups[plan].ends_with != ended) return;
    RemoveGroup(context, plan);
    for (auto again = static_cast<GroupId>(program.groups.size()); again < std::ssize(world.groups);
         ++again) {
      if (world.groups[again].plan == plan) RemoveGroup(context, again);
    }
  });
  ForEachMade(program, creator, Op::kSubmit,
              [&](WorkId child) { RemoveGroupsEndingWith(context, ended, child); });
}

Cause CauseForChildren(Cause cause) {
  return cause == Cause::kNone || IsOnPurpose(cause) ? Cause::kOwnerEnded : Cause::kOwnerDied;
}

void End(const Context& context, WorkId id, WorkState state, Cause cause) {
  const WorkPlan& plan = context.program.PlanOf(id);
  Work& work = context.world.work[id];
  context.observer.BeforeEnd(context.world, {.work = id});
  // A retry that waits only because its group was removed has had its turn.
  work.left_waiting = work.state == WorkState::kPending && work.cause != Cause::kGroupRemoved;
  Release(context, id, state == WorkState::kFinished);
  work.state = state;
  work.cause = cause;
  context.Report(TraceKind::kWorkEnded, id);
  if (plan.kind == WorkKind::kJob) {
    KillDescendants(context, id);
  } else if (plan.kind == WorkKind::kActor || state == WorkState::kDead) {
    KillChildren(context, id, CauseForChildren(cause));
  }
  if (!DiesWithOwner(plan)) RemoveGroupsEndingWith(context, id, id);
  AnswerWork(context.world, id);
}

void BecomePending(World& world, Work& work) {
  work.state = WorkState::kPending;
  work.answered = false;
  work.ticket = world.next_ticket++;
  work.submitted_at = world.now;
  work.started_at = kNever;
}

}  // namespace

void SubmitWork(const Context& context, WorkId id) {
  World& world = context.world;
  const WorkPlan& plan = context.program.PlanOf(id);
  Work& work = world.work[id];
  // A restarted parent finds the child that outlived it, as with `get_if_exists`.
  if (work.IsActive()) return;
  work = Work();
  if (plan.group != kNone) work.group = world.latest_group[plan.group];
  BecomePending(world, work);
  if (plan.rejection || (work.group != kNone && world.groups[work.group].state == GroupState::kRejected)) {
    work.state = WorkState::kRejected;
    context.Report(TraceKind::kWorkRejected, id);
    AnswerWork(world, id);
  } else if (plan.kind == WorkKind::kJob) {
    StartWork(context, id, world.DriverNode());
  } else {
    RouteWork(context, id);
  }
}

void StartWork(const Context& context, WorkId id, NodeId node) {
  World& world = context.world;
  const WorkPlan& plan = context.program.PlanOf(id);
  CountRunningTask(world, id, node, 1);
  ChargeWork(context, id, node);
  world.work[id].state = WorkState::kRunning;
  world.work[id].started_at = world.now;
  world.Occupy(node);
  NoteArrival(world, plan.step, node);
  if (plan.IsInstant()) ++world.scripts[plan.script].instants;
  context.Report(TraceKind::kWorkStarted, id);
  if (plan.bodies.empty()) {
    ContinueAfterSteps(context, id);
  } else {
    StartScript(world, plan.BodyOf(id));
  }
}

void ContinueAfterSteps(const Context& context, WorkId id) {
  World& world = context.world;
  const WorkPlan& plan = context.program.PlanOf(id);
  if (plan.kind == WorkKind::kActor && !plan.duration) return AnswerWork(world, id);
  const Time ends_at = world.work[id].ends_at = TimeAfter(world, plan.duration.value_or(0));
  if (ends_at > world.now) {
    world.timers.insert({ends_at, EventKind::kFinish, id});
  } else if (plan.bodies.empty()) {
    // An event of its own, so that concurrent tasks overlap as they do on Ray.
    world.agenda.others.push_back({EventKind::kFinish, id});
  } else {
    FinishWork(context, id);
  }
}

void FinishWork(const Context& context, WorkId id) { End(context, id, WorkState::kFinished, Cause::kNone); }

void KillWork(const Context& context, WorkId id, Cause cause) { End(context, id, WorkState::kDead, cause); }

void LoseWorker(const Context& context, WorkId id, Cause cause) {
  World& world = context.world;
  Work& work = world.work[id];
  const WorkPlan& plan = context.program.PlanOf(id);
  // Ray does not count a preemption against an actor that may restart at all.
  const bool is_free = cause == Cause::kPreempted && plan.kind == WorkKind::kActor && plan.retries != 0;
  if (!is_free && plan.retries != kUnlimited && work.retries_used >= plan.retries)
    return KillWork(context, id, cause);
  work.retries_used += is_free ? 0 : 1;
  Release(context, id, false);
  BecomePending(world, work);
  ++work.losses;
  work.cause = cause;
  context.Report(TraceKind::kWorkLost, id);
  world.agenda.others.push_back({EventKind::kResubmit, id});
  KillChildren(context, id, CauseForChildren(cause));
}

bool OwnsWhatWaits(const World& world, WorkId owner) {
  bool found = false;
  ForEachMade(*world.program, owner, Op::kCreateGroup, [&](GroupId plan) {
    found = found || world.groups[world.latest_group[plan]].queueing != Queueing::kNo;
  });
  ForEachMade(*world.program, owner, Op::kSubmit, [&](WorkId child) {
    found = found || world.work[child].state == WorkState::kPending || OwnsWhatWaits(world, child);
  });
  return found;
}

void KillChildren(const Context& context, WorkId owner, Cause cause) {
  ForEachMade(context.program, owner, Op::kSubmit, [&](WorkId child) {
    if (context.world.work[child].IsActive() && DiesWithOwner(context.program.PlanOf(child))) {
      KillWork(context, child, cause);
    }
  });
}

}  // namespace pgsim::sim
