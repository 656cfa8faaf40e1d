#include "sim/ray/core/nodes.h"

#include <algorithm>

#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/groups.h"
#include "sim/scenario/interpreter/host_jobs.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

void ChangeState(World& world, NodeId node, NodeState state) {
  if (state != NodeState::kDraining) world.keys.ring.clear();
  world.cluster.SetState(node, state);
  NoteClusterChange(world);
}

// Any queued work may now have a new place to go, or have lost the one that it waited for.
void ReviewEveryQueue(World& world) {
  for (GroupId group = kNone; group < std::ssize(world.groups); ++group) ReviewAllQueues(world, group);
}

}  // namespace

bool JoinNode(const Context& context, NodeId node) {
  World& world = context.world;
  if (world.cluster.state(node) != NodeState::kNotJoined || !HasPlaceToRun(world, node)) return false;
  ChangeState(world, node, NodeState::kAlive);
  context.Report(TraceKind::kNodeJoined, node);
  WatchHost(context, context.program.TenancyOf(node).host);
  WakeParkedGroups(world);
  ReviewAllQueues(world, kNone);
  return true;
}

bool KillNode(const Context& context, NodeId node) {
  World& world = context.world;
  if (!world.cluster.IsUp(node)) return false;
  const Cause cause = world.cluster.IsUsable(node) ? Cause::kNodeDied : Cause::kPreempted;
  ChangeState(world, node, NodeState::kDead);
  std::erase(world.draining, node);
  world.keys.cursors.erase(node);
  context.Report(TraceKind::kNodeDied, node);
  // Owners come before their children, so a child that dies with its owner is not retried.
  for (WorkId id = 0; id < context.program.work_count(); ++id) {
    const Work& work = world.work[id];
    if (work.state == WorkState::kRunning && work.node == node) {
      LoseWorker(context, id, cause);
    } else if (work.state == WorkState::kFinished && work.node == node) {
      KillChildren(context, id, Cause::kOwnerDied);
    } else if (work.queued_at == node && context.program.PlanOf(id).kind == WorkKind::kActor) {
      // Ray counts an actor as lost with the node that it only queued on, preempted or not.
      LoseWorker(context, id, Cause::kNodeDied);
    } else if (work.queued_at == node) {
      WithdrawWork(world, id);
      world.agenda.others.push_back({EventKind::kResubmit, id});
    }
  }
  LoseBundlesOn(context, node);
  ReviewEveryQueue(world);
  return true;
}

bool DrainNode(const Context& context, NodeId node, bool only_if_idle) {
  World& world = context.world;
  if (!world.cluster.IsUsable(node)) return false;
  if (only_if_idle && world.occupants[node] > 0) {
    context.Report(TraceKind::kNodeRefusedDrain, node);
    return true;
  }
  ChangeState(world, node, NodeState::kDraining);
  world.draining.push_back(node);
  context.Report(TraceKind::kNodeDraining, node);
  ReviewEveryQueue(world);
  return true;
}

void RetireDrainedNodes(const Context& context) {
  const World& world = context.world;
  while (true) {
    const auto idle = std::find_if(world.draining.begin(), world.draining.end(),
                                   [&](NodeId node) { return world.occupants[node] == 0; });
    if (idle == world.draining.end()) return;
    KillNode(context, *idle);
  }
}

}  // namespace pgsim::sim
