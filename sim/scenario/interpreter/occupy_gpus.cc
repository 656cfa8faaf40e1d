#include "sim/scenario/interpreter/occupy_gpus.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

// On a cluster at rest, each timeout only sends the request to the back of its queue, so the last one stands
// for them all. An autoscaler also counts them, until there are more than GPUs that it could add.
Time NextTimeout(const World& world, WorkId request, Time until) {
  const WorkPlan& plan = world.program->PlanOf(request);
  const Time since = world.work[request].submitted_at;
  const int64_t past = TimeoutsOf(world, request);
  const int64_t last = (until - since) / *plan.request_timeout;
  if (last <= past) return kNever;
  const bool is_counted = !world.program->pools.empty() && past < plan.count;
  return since + (is_counted ? past + 1 : last) * *plan.request_timeout;
}

}  // namespace

void NoteLoopAnswer(World& world, WorkId id) {
  const WorkPlan& plan = world.program->PlanOf(id);
  const Work& work = world.work[id];
  // The loop never looks at an actor again once it has kept it.
  const bool was_awaited =
      work.state == WorkState::kRunning || (work.node == kNone && !IsOnPurpose(work.cause));
  if (was_awaited && id + 1 < plan.first + plan.count)
    world.agenda.others.push_back({EventKind::kRequest, id + 1});
}

void TakeLoopTurn(const Context& context, WorkId id) {
  const World& world = context.world;
  const WorkId driver = context.program.OwnerOf(id);
  if (driver != kNone && world.work[driver].state != WorkState::kRunning) return;
  const WorkId first = context.program.PlanOf(id).first;
  if (id == first || world.work[id - 1].node != kNone) return SubmitWork(context, id);
  for (WorkId kept = first; kept < id; ++kept) {
    if (world.work[kept].IsActive()) KillWork(context, kept, Cause::kOwnerEnded);
  }
}

bool LoopsForEver(const Program& program, WorkId job) {
  return !program.PlanOf(job).duration &&
         std::any_of(program.loops.begin(), program.loops.end(),
                     [&](PlanId loop) { return program.scripts[program.plans[loop].script].owner == job; });
}

WorkId WaitingRequest(const World& world, PlanId loop) {
  const WorkPlan& plan = world.program->plans[loop];
  const auto first = world.work.begin() + plan.first;
  const auto end = std::partition_point(
      first, first + plan.count, [](const Work& work) { return work.state != WorkState::kNotSubmitted; });
  return end != first && end[-1].state == WorkState::kPending
             ? static_cast<WorkId>(end - world.work.begin()) - 1
             : kNone;
}

int64_t TimeoutsOf(const World& world, WorkId request) {
  const Work& work = world.work[request];
  return (std::min(world.now, work.started_at) - work.submitted_at) /
         *world.program->PlanOf(request).request_timeout;
}

void ScheduleTimeouts(World& world, Time until) {
  std::vector<Timer> timers;
  for (const PlanId loop : world.program->loops) {
    const WorkId request = WaitingRequest(world, loop);
    if (request != kNone)
      timers.push_back({NextTimeout(world, request, until), EventKind::kTimeout, request});
  }
  std::sort(timers.begin(), timers.end());
  for (const Timer& timer : timers) {
    if (timer.at != kNever && timer.at == timers.front().at) world.timers.insert(timer);
  }
}

void TimeOut(const Context& context, WorkId request) {
  World& world = context.world;
  if (world.work[request].state != WorkState::kPending) return;
  context.Report(TraceKind::kTimedOut, request);
  WithdrawWork(world, request);
  world.work[request].ticket = world.next_ticket++;
  RouteWork(context, request);
}

}  // namespace pgsim::sim
