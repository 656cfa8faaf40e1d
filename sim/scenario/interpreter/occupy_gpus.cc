#include "sim/scenario/interpreter/occupy_gpus.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

Time TimeoutOf(const World& world, WorkId request) {
  return std::max<Time>(1, ToTime(world.program->PlanOf(request).spec().request_timeout.value_or(0)));
}

// On a cluster at rest, each timeout only sends the request to the back of its queue, so the last one stands
// for them all. An autoscaler also counts them, until there are more than GPUs that it could add.
Time NextTimeout(const World& world, const LoopRequest& request, Time until) {
  const Time timeout = TimeoutOf(world, request.work);
  const int64_t past = TimeoutsOf(world, request.work);
  const int64_t last = (until - request.since) / timeout;
  if (last <= past) return kNever;
  const bool is_counted = !world.program->pools.empty() && past < world.program->PlanOf(request.work).count;
  return request.since + (is_counted ? past + 1 : last) * timeout;
}

}  // namespace

void GiveLoopATurn(World& world, WorkId request) {
  world.turns.push_back({.kind = TurnKind::kRequest, .subject = {SubjectKind::kWork, kNone, request}});
}

void TakeLoopTurn(Driver& driver, WorkId id) {
  World& world = driver.world;
  const WorkPlan& plan = driver.program.PlanOf(id);
  const WorkId job = driver.program.OwnerOf(id);
  if (job != kNone && world.work[job].state != WorkState::kRunning) return;
  if (world.work[id].state == WorkState::kPending) {
    driver.Report(TraceKind::kTimedOut, {SubjectKind::kWork, kNone, id});
    driver.Submit(
        plan.script,
        call::AskAnew{id, static_cast<int32_t>(std::min<int64_t>(TimeoutsOf(world, id), plan.count))});
  } else if (world.work[id].state != WorkState::kNotSubmitted) {
    // It was answered at the moment of its timeout.
  } else if (id == plan.first || !world.work[id - 1].left_waiting) {
    world.loop_requests.push_back({id, world.now});
    driver.Submit(plan.script, call::SubmitWork{id});
  } else {
    for (WorkId kept = plan.first; kept < id; ++kept)
      driver.Submit(plan.script, call::Kill{.work = kept, .cause = Cause::kOwnerEnded});
  }
}

void NoteLoopAnswer(World& world, const Notice& notice) {
  const WorkPlan& plan = world.program->PlanOf(notice.work);
  // The loop never looks at an actor again once it has kept it.
  const bool was_awaited = std::erase_if(world.loop_requests, [&](const LoopRequest& request) {
                             return request.work == notice.work;
                           }) > 0;
  if (was_awaited && !IsOnPurpose(world.work[notice.work].cause) && notice.work + 1 < plan.first + plan.count)
    GiveLoopATurn(world, notice.work + 1);
}

bool LoopsForEver(const Program& program, ScriptId id) {
  const ScriptPlan& script = program.scripts[id];
  if (program.PlanOf(script.owner).duration) return false;
  return std::any_of(script.instructions.begin(), script.instructions.end(), [&](const Instruction& step) {
    return step.Is(Action::kOccupyGpus) ||
           (step.op == Op::kFork &&
            std::any_of(step.members.begin(), step.members.end(),
                        [&](int32_t strand) { return LoopsForEver(program, ScriptId(strand)); }));
  });
}

int64_t TimeoutsOf(const World& world, WorkId id) {
  for (const LoopRequest& request : world.loop_requests) {
    if (request.work == id) return (world.now - request.since) / TimeoutOf(world, id);
  }
  return 0;
}

Time ScheduleTimeouts(World& world, Time until) {
  Time first = kNever;
  for (const LoopRequest& request : world.loop_requests)
    first = std::min(first, NextTimeout(world, request, until));
  for (const LoopRequest& request : world.loop_requests) {
    if (first != kNever && NextTimeout(world, request, until) == first) GiveLoopATurn(world, request.work);
  }
  return first;
}

}  // namespace pgsim::sim
