#include "sim/ray/core/nodes.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/groups.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

void ChangeState(Core& core, NodeId node, NodeState state) {
  if (state != NodeState::kDraining) core.keys.ring.clear();
  core.cluster.SetState(node, state);
  NoteClusterChange(core);
}

// Any queued work may now have a new place to go, or have lost the one that it waited for.
void ReviewEveryQueue(Core& core) {
  for (GroupId group = kNone; group < std::ssize(core.groups); ++group) ReviewAllQueues(core, group);
}

}  // namespace

bool JoinNode(const Context& context, NodeId node) {
  Core& core = context.core;
  if (core.cluster.state(node) != NodeState::kNotJoined) return false;
  ChangeState(core, node, NodeState::kAlive);
  context.Tell(NoticeKind::kNodeJoined, node);
  core.is_as_dumped = false;
  WakeParkedGroups(core);
  ReviewAllQueues(core, kNone);
  return true;
}

bool KillNode(const Context& context, NodeId node) {
  Core& core = context.core;
  if (!core.cluster.IsUp(node)) return false;
  const Cause cause = core.cluster.IsUsable(node) ? Cause::kNodeDied : Cause::kPreempted;
  ChangeState(core, node, NodeState::kDead);
  std::erase(core.draining, node);
  core.keys.cursors.erase(node);
  context.Tell(NoticeKind::kNodeDied, node);
  // Owners come before their children, so a child that dies with its owner is not retried.
  for (WorkId id{0}; id < context.core.catalog->work_count(); ++id) {
    const Work& work = core.work[id];
    if (work.lingers && work.node == node) ReleaseCharges(core, id);
    if (work.state == WorkState::kRunning && work.node == node) {
      LoseWorker(context, id, cause);
    } else if (work.state == WorkState::kFinished && work.node == node) {
      KillChildren(context, id, Cause::kOwnerDied);
    } else if (work.queued_at == node && core.DeclarationOf(id).kind == WorkKind::kActor) {
      // Ray counts an actor as lost with the node that it only queued on, preempted or not.
      LoseWorker(context, id, Cause::kNodeDied);
    } else if (work.queued_at == node) {
      WithdrawWork(core, id);
      core.agenda.others.push_back({EventKind::kResubmit, id});
    }
  }
  LoseBundlesOn(context, node);
  ReviewEveryQueue(core);
  return true;
}

bool DrainNode(const Context& context, NodeId node, bool only_if_idle) {
  Core& core = context.core;
  if (!core.cluster.IsUsable(node)) return false;
  if (only_if_idle && core.cache.occupants[node] > 0) {
    context.Tell(NoticeKind::kNodeRefusedDrain, node);
    return true;
  }
  ChangeState(core, node, NodeState::kDraining);
  core.draining.push_back(node);
  context.Tell(NoticeKind::kNodeDraining, node);
  ReviewEveryQueue(core);
  return true;
}

void RetireDrainedNodes(const Context& context) {
  const Core& core = context.core;
  while (true) {
    const auto idle = std::find_if(core.draining.begin(), core.draining.end(),
                                   [&](NodeId node) { return core.cache.occupants[node] == 0; });
    if (idle == core.draining.end()) return;
    KillNode(context, *idle);
  }
}

}  // namespace pgsim::sim
