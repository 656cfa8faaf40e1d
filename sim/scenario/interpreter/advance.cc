#include "sim/scenario/interpreter/advance.h"

#include <algorithm>

#include "sim/ray/core/scaling.h"
#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/scenario/interpreter/node_loss.h"
#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/scenario/interpreter/scripts.h"

namespace pgsim::sim {
namespace {

void Begin(Driver& driver) {
  ChooseLossMoment(driver);
  for (GroupId id{0}; id < std::ssize(driver.program.groups); ++id) {
    const GroupPlan& plan = driver.program.groups[id];
    if (!plan.starts_on.empty())
      driver.Submit(kRootScript, call::RestoreGroup{id, plan.starts_on, plan.spec().seen_waiting});
  }
  for (HostId host{0}; host < std::ssize(driver.world.hosts); ++host) WatchHost(driver, host);
}

void TakeTurn(Driver& driver, const Turn& turn) {
  switch (turn.kind) {
    case TurnKind::kStep:
      return TakeStep(driver, turn.script);
    case TurnKind::kMember:
      return ActOnMember(driver, turn.script, turn.subject.index);
    case TurnKind::kHostStep:
      return TakeHostStep(driver, turn.subject);
    case TurnKind::kRequest:
      return TakeLoopTurn(driver, turn.subject.work());
  }
}

void LetHappen(Driver& driver, size_t position) {
  World& world = driver.world;
  if (const int64_t at = world.TurnAt(position); at != kNone) {
    const Turn turn = std::exchange(world.turns[at], world.turns.back());
    world.turns.pop_back();
    return TakeTurn(driver, turn);
  }
  const Event event = EnabledAt(world, world.EventAt(position));
  driver.WithRay([&](const Context& ray) { return Apply(ray, world.EventAt(position)), true; });
  if (event.kind == EventKind::kArrive) ResumeIfSettled(world, driver.program.PlanOf(event.work).script);
}

// Lets time pass up to the next thing that it brings, if that is by `limit`. The autoscaler looks first. Idle
// and request timeouts alone keep the clock going only `within_advance`.
bool PassTime(Driver& driver, Time limit, bool within_advance) {
  World& world = driver.world;
  if (LoseNodeIfDue(driver, Exposure::kBeforeTimePasses)) return true;
  Time next = NextTimer(world);
  if (!driver.program.pools.empty()) {
    const bool has_future =
        within_advance || std::any_of(world.timers.begin(), world.timers.end(), [](const Timer& timer) {
          return timer.event.kind != EventKind::kBoot;
        });
    if (driver.WithRay([&](const Context& ray) { return Autoscale(ray, has_future); })) return true;
    if (has_future) next = std::min(next, NextIdleDeadline(world));
  }
  if (within_advance || !world.timers.empty())
    next = std::min(next, ScheduleTimeouts(world, std::min(next, limit)));
  if (next == kNever || next > limit) return false;
  return driver.WithRay([&](const Context& ray) { return MoveClock(ray, next), true; });
}

bool AwaitsEntrypoint(const World& world) {
  const WorkId entrypoint = world.program->entrypoint;
  return entrypoint != kNone && world.work[entrypoint].state != WorkState::kNotSubmitted &&
         world.work[entrypoint].node == kNone;
}

bool EndWaitsUntilRest(Driver& driver) {
  bool ended = false;
  for (const ScriptId id : driver.program.impatient_scripts) {
    if (driver.world.scripts[id].state != ScriptState::kWaiting ||
        !std::get<WaitStep>(driver.world.CurrentInstruction(id).step->action).only_until_rest)
      continue;
    ended = driver.Submit(id, call::Unblock());
    ResumeScript(driver.world, id);
  }
  return ended;
}

// Returns false once the scenario's `advance` is over.
bool SleepOn(Driver& driver) {
  World& world = driver.world;
  if (PassTime(driver, world.root_wakes_at, true)) {
    const Instruction& advance = world.CurrentInstruction(kRootScript);
    // What the wait before it names may end just now, and then the next call comes at once.
    if (advance.goes_on && world.now == world.root_wakes_at &&
        Await(driver, kRootScript, *(&advance - 1), true))
      world.root_wakes_at = kNever;
    return true;
  }
  const Time wakes_at = std::exchange(world.root_wakes_at, kNever);
  if (world.now != wakes_at)
    driver.WithRay([&](const Context& ray) { return MoveClock(ray, wakes_at), true; });
  return false;
}

// The clock, and the first step of each of the scenario's own bursts, go on only from rest.
bool LeaveRest(Driver& driver) {
  World& world = driver.world;
  driver.observer.OnRest(world);
  driver.Submit(kRootScript, call::Pause());
  Script& root = world.scripts[kRootScript];
  if (root.state == ScriptState::kSleeping && SleepOn(driver)) return true;
  if (root.state == ScriptState::kWaiting) driver.Submit(kRootScript, call::Unblock());
  if (root.state != ScriptState::kIdle) root.state = ScriptState::kRunnable;
  if (root.next < std::ssize(driver.program.scripts[kRootScript].instructions) && !AwaitsEntrypoint(world)) {
    TakeStep(driver, kRootScript);
    return true;
  }
  if (PassTime(driver, driver.program.horizon, false) || LoseNodeAtEnd(driver)) return true;
  world.reached_horizon = !world.timers.empty();
  if (world.reached_horizon) world.now = std::max(world.now, driver.program.horizon);
  return false;
}

}  // namespace

bool Advance(World& world, Chooser& chooser, Observer& observer) {
  Driver driver(world, chooser, observer);
  if (!std::exchange(world.started, true)) {
    Begin(driver);
  } else if (!LoseNodeIfDue(driver, Exposure::kAtOnce)) {
    const size_t count = world.occurrence_count();
    if (count == 0) return EndWaitsUntilRest(driver) || LeaveRest(driver);
    LetHappen(driver, ChoosePosition(chooser, ChoiceKind::kNextEvent, kNone, count));
  }
  return true;
}

}  // namespace pgsim::sim
