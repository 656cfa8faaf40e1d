#include "sim/ray/core/work.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/flights.h"
#include "sim/ray/core/groups.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/waits.h"

namespace pgsim::sim {
namespace {

void Adopt(Core& core, WorkId owner, WorkId child) {
  IdVector<WorkId, Kin>& kin = core.cache.kin;
  kin.resize(core.work.size());
  kin[child].older_sibling = std::exchange(kin[owner].last_child, child);
}

// In ascending order, so that nothing depends on which was submitted first.
std::vector<WorkId> ChildrenOf(const Core& core, WorkId owner) {
  const IdVector<WorkId, Kin>& kin = core.cache.kin;
  std::vector<WorkId> children;
  for (WorkId child = owner < kin.next_id() ? kin[owner].last_child : kNone; child != kNone;
       child = kin[child].older_sibling)
    children.push_back(child);
  std::sort(children.begin(), children.end());
  return children;
}

std::vector<GroupId> LiveGroupsOf(const Core& core, WorkId creator) {
  const auto& all = core.cache.groups_by_creator;
  std::vector<GroupId> groups;
  for (auto entry = all.lower_bound({creator, kNone}); entry != all.end() && entry->first == creator; ++entry)
    groups.push_back(entry->second);
  return groups;
}

void CountRunningTask(Core& core, WorkId id, NodeId node, int32_t by) {
  const WorkDeclaration& declared = core.DeclarationOf(id);
  if (declared.kind != WorkKind::kTask || declared.group != kNone || AmountIn(declared.held, kCpu) == 0)
    return;
  const std::pair key{node, declared.scheduling_class};
  const int32_t running = core.cache.running_tasks[key] += by;
  if (running == 0) core.cache.running_tasks.erase(key);
}

// Frees whatever active work holds or waits in. Returns the node that it ran on, if it did.
NodeId Vacate(Core& core, WorkId id, bool lingers = false) {
  Work& work = core.work[id];
  if (work.state == WorkState::kPending) {
    WithdrawWork(core, id);
    return kNone;
  }
  work.lingers = lingers && work.blocked == 0 && !work.charges.empty();
  core.cache.lingering += work.lingers ? 1 : 0;
  work.lingers ? core.agenda.others.push_back({EventKind::kRelease, id}) : ReleaseCharges(core, id);
  work.blocked = 0;
  work.woke = false;
  DropWaitsOf(core, id);
  if (work.ends_at != kNever) Cancel(core, {EventKind::kFinish, id}, std::exchange(work.ends_at, kNever));
  return work.node;
}

// A job's end also reaches the children of tasks that finished long ago.
void KillDescendants(const Context& context, WorkId owner) {
  for (const WorkId child : ChildrenOf(context.core, owner)) {
    if (!context.core.DeclarationOf(child).DiesWithOwner()) continue;
    KillDescendants(context, child);
    if (context.core.work[child].IsActive()) EndWork(context, child, Cause::kJobEnded);
  }
}

// GcsPlacementGroupManager::CleanPlacementGroupIfNeededWhenJobDead, and WhenActorDead.
void RemoveGroupsEndingWith(const Context& context, WorkId ended) {
  const Core& core = context.core;
  for (std::vector<WorkId> creators = {ended}; !creators.empty();) {
    const WorkId creator = creators.back();
    creators.pop_back();
    for (const GroupId group : LiveGroupsOf(core, creator)) {
      const WorkId owner =
          LifetimeOwner(*core.catalog, creator, [&](WorkId work) { return core.work[work].owner; });
      if (owner == ended && !core.DeclarationOf(group).detached) RemoveGroup(context, group);
    }
    const std::vector<WorkId> children = ChildrenOf(core, creator);
    creators.insert(creators.end(), children.rbegin(), children.rend());
  }
}

Cause CauseForChildren(Cause cause) {
  return cause == Cause::kNone || IsOnPurpose(cause) ? Cause::kOwnerEnded : Cause::kOwnerDied;
}

void BecomePending(Core& core, Work& work) {
  work.state = WorkState::kPending;
  work.answered = false;
  work.ticket = core.next_ticket++;
  work.submitted_at = core.now;
  work.started_at = kNever;
}

bool HasRetryLeft(const Core& core, WorkId id) {
  const int32_t retries = core.DeclarationOf(id).retries;
  return retries == kUnlimited || core.work[id].retries_used < retries;
}

}  // namespace

bool SubmitWork(const Context& context, const Caller& caller, const call::SubmitWork& call) {
  Core& core = context.core;
  const WorkId id = call.work;
  const WorkDeclaration& declared = core.DeclarationOf(id);
  Work& work = core.work[id];
  if (work.IsActive()) return true;
  if (work.lingers) ReleaseCharges(core, id);
  // It keeps its first owner.
  const bool is_new = work.state == WorkState::kNotSubmitted;
  if (is_new && caller.work != kNone) Adopt(core, caller.work, id);
  work = {.owner = is_new ? caller.work : work.owner,
          .group = declared.group == kNone ? kNone : core.LatestOf(declared.group),
          .target = declared.target == kNone ? call.target : declared.target};
  BecomePending(core, work);
  if (declared.rejection || call.raises ||
      (work.group != kNone && core.groups[work.group].state == GroupState::kRejected)) {
    work.state = WorkState::kRejected;
    context.Tell(NoticeKind::kWorkRejected, id);
    AnswerWork(context, id);
  } else if (declared.kind == WorkKind::kJob) {
    StartWork(context, id, core.driver_node);
  } else {
    Launch(context, caller, id);
  }
  return true;
}

bool AskAnew(const Context& context, const call::AskAnew& call) {
  Work& work = context.core.work[call.work];
  if (work.state != WorkState::kPending) return false;
  WithdrawWork(context.core, call.work);
  work.ticket = context.core.next_ticket++;
  work.abandoned = call.abandoned;
  RouteWork(context, call.work);
  return true;
}

bool AnswerActor(const Context& context, WorkId actor) {
  if (context.core.work[actor].state != WorkState::kRunning) return false;
  AnswerWork(context, actor);
  return true;
}

bool FinishWork(const Context& context, const Caller& caller, const call::Finish& call) {
  Core& core = context.core;
  Work& work = core.work[call.work];
  if (work.state != WorkState::kRunning || work.ends_at != kNever) return false;
  if (!call.after) {
    EndWork(context, call.work, Cause::kNone, caller.goes_on);
    return true;
  }
  const Event finish{EventKind::kFinish, call.work};
  work.ends_at = core.TimeAfter(*call.after);
  if (work.ends_at > core.now) core.timers.insert({work.ends_at, finish});
  if (work.ends_at == core.now) core.agenda.others.push_back(finish);
  return true;
}

bool RetryTask(const Context& context, WorkId task) {
  if (context.core.work[task].state != WorkState::kRunning || !HasRetryLeft(context.core, task)) return false;
  LoseWorker(context, task, Cause::kRaised);
  return true;
}

bool KillOnRequest(const Context& context, const Caller& caller, const call::Kill& call) {
  if (!context.core.work[call.work].IsActive()) return false;
  call.may_restart ? LoseWorker(context, call.work, call.cause)
                   : EndWork(context, call.work, call.cause, caller.goes_on);
  return true;
}

void StartWork(const Context& context, WorkId id, NodeId node) {
  Core& core = context.core;
  CountRunningTask(core, id, node, 1);
  ChargeWork(context, id, node);
  core.work[id].state = WorkState::kRunning;
  core.work[id].started_at = core.now;
  core.work[id].abandoned = 0;
  core.Occupy(node);
  context.Tell(NoticeKind::kWorkStarted, id, node);
}

void ReleaseCharges(Core& core, WorkId id) {
  Work& work = core.work[id];
  if (std::exchange(work.lingers, false)) {
    --core.cache.lingering;
    Cancel(core, {EventKind::kRelease, id});
  }
  CountRunningTask(core, id, work.node, -1);
  RefundWork(core, id);
  --core.cache.occupants[work.node];
}

void EndWork(const Context& context, WorkId id, Cause cause, bool lingers) {
  const WorkDeclaration& declared = context.core.DeclarationOf(id);
  Work& work = context.core.work[id];
  context.Tell(NoticeKind::kEnding, id);
  // A retry that waits only because its group was removed has had its turn.
  work.left_waiting =
      work.state == WorkState::kPending && !work.in_flight && work.cause != Cause::kGroupRemoved;
  // Its own end is no longer on the agenda.
  if (cause == Cause::kNone) work.ends_at = kNever;
  // A result reaches its caller before the worker is returned.
  const NodeId ran_on =
      Vacate(context.core, id, lingers || (cause == Cause::kNone && IsAwaitedInHaste(context.core, id)));
  work.state = cause == Cause::kNone ? WorkState::kFinished : WorkState::kDead;
  work.cause = cause;
  context.Tell(NoticeKind::kWorkEnded, id, ran_on);
  if (declared.kind == WorkKind::kJob) {
    KillDescendants(context, id);
  } else if (declared.kind == WorkKind::kActor || work.state == WorkState::kDead) {
    KillChildren(context, id, CauseForChildren(cause), lingers);
  }
  if (!declared.DiesWithOwner()) RemoveGroupsEndingWith(context, id);
  AnswerWork(context, id);
}

// GcsActorManager::RestartActor, and TaskManager::RetryTaskIfPossible.
void LoseWorker(const Context& context, WorkId id, Cause cause) {
  Core& core = context.core;
  Work& work = core.work[id];
  const WorkDeclaration& declared = core.DeclarationOf(id);
  // Ray does not count a preemption against an actor that may restart at all.
  const bool is_free =
      cause == Cause::kPreempted && declared.kind == WorkKind::kActor && declared.retries != 0;
  if (!is_free && !HasRetryLeft(core, id)) return EndWork(context, id, cause);
  work.retries_used += is_free ? 0 : 1;
  const NodeId ran_on = Vacate(core, id);
  BecomePending(core, work);
  ++work.losses;
  work.cause = cause;
  context.Tell(NoticeKind::kWorkLost, id, ran_on);
  core.agenda.others.push_back({EventKind::kResubmit, id});
  // The process of a task that raised lives on, and so does what it owns.
  if (cause != Cause::kRaised) KillChildren(context, id, CauseForChildren(cause));
  if (!declared.DiesWithOwner()) RemoveGroupsEndingWith(context, id);
}

void KillChildren(const Context& context, WorkId owner, Cause cause, bool lingers) {
  for (const WorkId child : ChildrenOf(context.core, owner)) {
    if (context.core.work[child].IsActive() && context.core.DeclarationOf(child).DiesWithOwner())
      EndWork(context, child, cause, lingers);
  }
}

bool OwnsWhatWaits(const Core& core, WorkId owner) {
  const std::vector<GroupId> groups = LiveGroupsOf(core, owner);
  const std::vector<WorkId> children = ChildrenOf(core, owner);
  return std::any_of(groups.begin(), groups.end(),
                     [&](GroupId group) { return IsWaiting(core.groups[group]); }) ||
         std::any_of(children.begin(), children.end(), [&](WorkId child) {
           return IsWaiting(core, {.work = child}) || OwnsWhatWaits(core, child);
         });
}

}  // namespace pgsim::sim
