#include "sim/ray/core/waits.h"

#include <algorithm>

#include "sim/ray/core/ledger.h"

namespace pgsim::sim {
namespace {

bool NeedsWholeGroup(const Core& core, const WaitTarget& target) {
  return target.kind == Awaited::kWholeGroup || !core.catalog->release().ready_is_a_task;
}

bool Raises(const Core& core, const WaitTarget& target) {
  if (target.kind == Awaited::kWork) {
    const WorkState state = core.work[target.party.work].state;
    return state == WorkState::kDead || state == WorkState::kRejected;
  }
  const GroupState state = core.groups[core.LatestOf(target.party.group)].state;
  return state == GroupState::kRejected || (NeedsWholeGroup(core, target) && state == GroupState::kRemoved);
}

bool IsAnswered(const Core& core, const WaitTarget& target) {
  if (target.kind == Awaited::kWork) return core.work[target.party.work].answered;
  const Group& group = core.groups[core.LatestOf(target.party.group)];
  if (Raises(core, target)) return true;
  if (NeedsWholeGroup(core, target)) return group.state == GroupState::kCreated;
  // `pg.ready()` is a task that asks for nothing, in any bundle.
  return std::any_of(group.placed.begin(), group.placed.end(),
                     [&](int32_t bundle) { return core.cluster.IsUsable(group.bundles[bundle].node); });
}

// Leaves nothing that could end the wait again.
void Disarm(Core& core, const Waiter& waiter, Wait& wait) {
  if (std::exchange(wait.unanswered, 0) > 0)
    erase_if(core.awaited, [&](const auto& entry) { return entry.second == waiter; });
  if (wait.deadline != kNever)
    Cancel(core, {EventKind::kTimeout, waiter.caller, waiter.thread}, std::exchange(wait.deadline, kNever));
}

// Only a task lends its CPU, and not in `pg.wait()`: NodeManager::HandleNotifyWorkerBlocked.
bool LendsCpu(const Core& core, WorkId caller) {
  return caller != kNone && core.DeclarationOf(caller).kind == WorkKind::kTask;
}

void Enter(const Context& context, const Waiter& waiter, const Wait& wait) {
  context.core.waits[waiter] = wait;
  if (wait.lends_cpu && context.core.work[waiter.caller].blocked++ == 0) {
    LendCpu(context.core, waiter.caller);
    context.Tell(NoticeKind::kWorkBlocked, waiter.caller);
  }
}

void LetGoOn(const Context& context, const Waiter& waiter) {
  const WaitEnd end = context.core.waits.extract(waiter).mapped().end;
  context.Tell(
      {.kind = NoticeKind::kWaitOver, .work = waiter.caller, .thread = waiter.thread, .wait_end = end});
}

void EndWaitsFor(const Context& context, const WaitTarget& target) {
  Core& core = context.core;
  while (true) {
    const auto entry = core.awaited.lower_bound({target, Waiter()});
    if (entry == core.awaited.end() || entry->first != target) return;
    const Waiter waiter = core.awaited.extract(entry).value().second;
    Wait& wait = core.waits.at(waiter);
    --wait.unanswered;
    if (wait.ends_at_error && Raises(core, target)) {
      EndWait(context, waiter, WaitEnd::kRaised);
    } else if (--wait.needed == 0) {
      EndWait(context, waiter, WaitEnd::kAnswered);
    }
  }
}

}  // namespace

bool BeginWait(const Context& context, const Caller& from, const call::Block& block) {
  Core& core = context.core;
  const WorkId caller = from.work;
  const std::vector<WaitTarget>& targets = block.targets;
  const auto raises = [&](const WaitTarget& target) { return Raises(core, target); };
  if (block.timeout == 0 || (block.ends_at_error && std::any_of(targets.begin(), targets.end(), raises)))
    return false;
  const Waiter waiter{caller, from.thread};
  Wait wait{.ends_at_error = block.ends_at_error, .goes_on = from.goes_on};
  int32_t answered = 0;
  for (const WaitTarget& target : targets) {
    // By the time that it answers, its node has reported it.
    if (target.kind == Awaited::kWork && !block.needed &&
        core.work[target.party.work].unheard_for == from.thread)
      core.work[target.party.work].unheard_for = kNone;
    if (IsAnswered(core, target)) {
      ++answered;
    } else if (core.awaited.emplace(target, waiter).second) {
      ++wait.unanswered;
    }
    wait.lends_cpu |= target.kind != Awaited::kWholeGroup && LendsCpu(core, caller);
  }
  wait.needed = block.needed ? std::min(*block.needed - answered, wait.unanswered) : wait.unanswered;
  if (wait.needed <= 0 && !(targets.empty() && block.timeout)) {
    Disarm(core, waiter, wait);
    return false;
  }
  if (block.timeout) {
    wait.deadline = core.TimeAfter(*block.timeout);
    core.timers.insert({wait.deadline, {EventKind::kTimeout, caller, from.thread}});
  }
  Enter(context, waiter, wait);
  return true;
}

bool BeginWaitForObjects(const Context& context, const Caller& caller) {
  if (!LendsCpu(context.core, caller.work) || context.core.work[caller.work].state != WorkState::kRunning)
    return false;
  Enter(context, {caller.work, caller.thread}, {.needed = 1, .lends_cpu = true});
  return true;
}

bool EndWaitForObjects(const Context& context, const Caller& caller) {
  const auto wait = context.core.waits.find({caller.work, caller.thread});
  if (wait == context.core.waits.end() || wait->second.needed == 0) return false;
  EndWait(context, {caller.work, caller.thread}, WaitEnd::kAnswered);
  return true;
}

void EndWait(const Context& context, const Waiter& waiter, WaitEnd end) {
  Wait& wait = context.core.waits.at(waiter);
  if (end == WaitEnd::kTimedOut) wait.deadline = kNever;
  Disarm(context.core, waiter, wait);
  wait.needed = 0;
  wait.end = end;
  wait.lends_cpu ? context.core.agenda.wakes.push_back({EventKind::kWake, waiter.caller, waiter.thread})
                 : LetGoOn(context, waiter);
}

void Wake(const Context& context, const Waiter& waiter) {
  Work& task = context.core.work[waiter.caller];
  if (--task.blocked == 0) {
    task.woke = true;
    ReclaimCpu(context.core, waiter.caller);
    context.Tell(NoticeKind::kWorkWoke, waiter.caller);
  }
  LetGoOn(context, waiter);
}

bool DropWait(Core& core, const Waiter& waiter) {
  const auto entry = core.waits.find(waiter);
  if (entry == core.waits.end() || entry->second.lends_cpu) return false;
  Disarm(core, waiter, entry->second);
  core.waits.erase(entry);
  return true;
}

bool IsAwaitedInHaste(const Core& core, WorkId work) {
  const WaitTarget target{Awaited::kWork, {.work = work}};
  for (auto entry = core.awaited.lower_bound({target, Waiter()});
       entry != core.awaited.end() && entry->first == target; ++entry) {
    if (core.waits.at(entry->second).goes_on) return true;
  }
  return false;
}

void DropWaitsOf(Core& core, WorkId caller) {
  auto entry = core.waits.lower_bound({caller, kNone});
  for (; entry != core.waits.end() && entry->first.caller == caller; entry = core.waits.erase(entry)) {
    Disarm(core, entry->first, entry->second);
    std::erase(core.agenda.wakes, Event{EventKind::kWake, caller, entry->first.thread});
  }
}

void AnswerWork(const Context& context, WorkId work) {
  context.core.work[work].answered = true;
  EndWaitsFor(context, {Awaited::kWork, {.work = work}});
}

void AnswerGroup(const Context& context, GroupId group) {
  for (const Awaited kind : {Awaited::kAnyBundle, Awaited::kWholeGroup}) {
    const WaitTarget target{kind, {.group = context.core.groups[group].origin}};
    if (IsAnswered(context.core, target)) EndWaitsFor(context, target);
  }
}

void Cancel(Core& core, const Event& event, Time at) {
  if (core.timers.erase({at, event}) == 0) std::erase(core.agenda.others, event);
}

}  // namespace pgsim::sim
