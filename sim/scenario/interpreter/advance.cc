#include "sim/scenario/interpreter/advance.h"

#include <algorithm>

#include "sim/ray/core/context.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/groups.h"
#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/scenario/interpreter/node_loss.h"
#include "sim/ray/core/nodes.h"
#include "sim/ray/core/scaling.h"
#include "sim/scenario/interpreter/scripts.h"
#include "sim/ray/core/work.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

void Apply(const Context& context, const Event& event) {
  switch (event.kind) {
    case EventKind::kStep:
      return TakeStep(context, event.subject);
    case EventKind::kMember:
      return ActOnMember(context, event.subject, event.member);
    case EventKind::kFinish:
      return FinishWork(context, event.subject);
    case EventKind::kResubmit:
      return RouteWork(context, event.subject);
    case EventKind::kRequest:
      return TakeLoopTurn(context, event.subject);
    case EventKind::kTimeout:
      return TimeOut(context, event.subject);
    case EventKind::kHostStep:
      return TakeHostStep(context, event.subject, event.member);
    case EventKind::kAttempt:
      return AttemptGroup(context, event.subject);
    case EventKind::kBoot:
      return FinishBoot(context, event.subject);
    case EventKind::kStart:
      return StartFromQueue(context, event.line);
    case EventKind::kMove:
      return MoveFromQueue(context, event.line);
  }
}

Time NextTimer(const World& world) { return world.timers.empty() ? kNever : world.timers.begin()->at; }

void MoveClock(const Context& context, Time to) {
  World& world = context.world;
  world.now = to;
  context.Report(TraceKind::kClock);
  while (!world.timers.empty() && world.timers.begin()->at == world.now) {
    const Timer timer = *world.timers.begin();
    world.timers.erase(world.timers.begin());
    if (timer.kind == EventKind::kStep) {
      ResumeScript(world, timer.subject);
    } else {
      world.agenda.others.push_back({timer.kind, timer.subject});
    }
  }
}

// Lets time pass up to the next thing that it brings, if that is by `limit`. The autoscaler looks first. Idle
// and request timeouts alone keep the clock going only `within_advance`.
bool PassTime(const Context& context, Time limit, bool within_advance) {
  World& world = context.world;
  if (LoseNodeIfDue(context, Exposure::kBeforeTimePasses)) return true;
  Time idle = kNever;
  if (!context.program.pools.empty()) {
    const bool has_future =
        within_advance || std::any_of(world.timers.begin(), world.timers.end(),
                                      [](const Timer& t) { return t.kind != EventKind::kBoot; });
    if (RunAutoscaler(context, has_future)) return true;
    if (has_future) idle = NextIdleDeadline(world);
  }
  if (within_advance || !world.timers.empty())
    ScheduleTimeouts(world, std::min({NextTimer(world), idle, limit}));
  const Time next = std::min(NextTimer(world), idle);
  if (next == kNever || next > limit) return false;
  MoveClock(context, next);
  return true;
}

bool AwaitsEntrypoint(const World& world) {
  const WorkId entrypoint = world.program->entrypoint;
  return entrypoint != kNone && world.work[entrypoint].state != WorkState::kNotSubmitted &&
         world.work[entrypoint].node == kNone;
}

// The scenario's own steps and the clock go on only from rest.
bool LeaveRest(const Context& context) {
  World& world = context.world;
  context.observer.OnRest(world);
  Script& root = world.scripts[kRootScript];
  if (root.state == ScriptState::kSleeping) {
    if (PassTime(context, root.wakes_at, true)) return true;
    if (world.now != root.wakes_at) {
      world.now = root.wakes_at;
      context.Report(TraceKind::kClock);
    }
    ResumeScript(world, kRootScript);
  }
  if (root.next < std::ssize(context.program.scripts[kRootScript].instructions) && !AwaitsEntrypoint(world)) {
    context.Report(TraceKind::kRootStep, root.next);
    TakeStep(context, kRootScript);
    return true;
  }
  if (PassTime(context, context.program.horizon, false) || LoseNodeAtEnd(context)) return true;
  world.reached_horizon = !world.timers.empty();
  if (world.reached_horizon) world.now = std::max(world.now, context.program.horizon);
  return false;
}

}  // namespace

bool Advance(World& world, Chooser& chooser, Observer& observer) {
  const Context context{*world.program, world, chooser, observer};
  if (!world.started) {
    world.started = true;
    world.resource_ranks =
        RankResources(context.program.topology.resources, context.program.unknown_addresses, chooser);
    ChooseLossMoment(context);
    PlaceStartingGroups(context);
    for (HostId host = 0; host < std::ssize(world.hosts); ++host) WatchHost(context, host);
  } else if (LoseNodeIfDue(context, Exposure::kAtOnce)) {
    // That was the event.
  } else if (const size_t count = world.agenda.size(); count > 0) {
    Apply(context, world.agenda.Take(ChoosePosition(chooser, ChoiceKind::kNextEvent, kNone, count)));
  } else if (!LeaveRest(context)) {
    return false;
  }
  if (world.agenda.starts.empty()) {
    RetireDrainedNodes(context);
    AnnounceFreedRoom(world);
    ListAttempts(world);
  }
  return true;
}

bool IsMoot(const World& world, const Event& event) {
  if (event.kind == EventKind::kStart) return !CanStartFromQueue(world, event.line);
  return event.kind == EventKind::kMove && !CanMoveFromQueue(world, event.line);
}

}  // namespace pgsim::sim
