#include "sim/ray/core/groups.h"

#include <algorithm>

#include "sim/ray/core/retry_filter.h"
#include "sim/ray/core/dispatch.h"
#include "sim/ray/core/ledger.h"
#include "sim/scenario/interpreter/node_loss.h"
#include "sim/ray/core/placing.h"
#include "sim/scenario/interpreter/scripts.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

std::vector<GroupId>* ListFor(GroupQueue& queue, Queueing queueing) {
  switch (queueing) {
    case Queueing::kFresh:
      return &queue.fresh;
    case Queueing::kBackedOff:
      return &queue.backed_off;
    case Queueing::kSpinning:
      return &queue.spinning;
    case Queueing::kParked:
      return &queue.parked;
    case Queueing::kNo:
    case Queueing::kHeldUnseen:
      break;
  }
  return nullptr;
}

void Requeue(World& world, GroupId id, Queueing queueing) {
  Group& group = world.groups[id];
  if (group.queueing == queueing) return;
  if (auto* old = ListFor(world.queue, group.queueing)) old->erase(std::find(old->begin(), old->end(), id));
  if (auto* list = ListFor(world.queue, queueing)) list->push_back(id);
  group.queueing = queueing;
  queueing == Queueing::kBackedOff ? JoinRetryFilter(world, id) : LeaveRetryFilter(world, id);
  world.queue.attempts_are_stale = true;
}

void ListPlacedBundles(Group& group) {
  group.placed.clear();
  for (int32_t bundle = 0; bundle < std::ssize(group.bundles); ++bundle) {
    if (group.bundles[bundle].node != kNone) group.placed.push_back(bundle);
  }
  std::sort(group.placed.begin(), group.placed.end(), [&](int32_t a, int32_t b) {
    return std::pair{group.bundles[a].node, a} < std::pair{group.bundles[b].node, b};
  });
}

bool IsLive(const Group& group) {
  return group.state == GroupState::kPending || group.state == GroupState::kCreated ||
         group.state == GroupState::kRescheduling;
}

bool IsRayNameTaken(const World& world, const std::string& name) {
  return !name.empty() && std::any_of(world.groups.begin(), world.groups.end(), [&](const Group& group) {
    return IsLive(group) && world.program->groups[group.plan].spec().ray_name == name;
  });
}

bool MeetsPrecondition(const World& world, const GroupPlan& plan) {
  const Precondition* precondition = plan.precondition;
  if (precondition == nullptr) return true;
  const ResourceId resource = world.program->topology.resources.Find(precondition->resource);
  const WorkId caller = world.program->scripts[plan.script].owner;
  AmountSum free = 0;
  for (NodeId node = 0; node < world.cluster.node_count(); ++node) {
    const bool counts = !precondition->on_callers_node ||
                        node == (caller == kNone ? world.DriverNode() : world.work[caller].node);
    if (counts && world.cluster.IsUp(node)) free += world.cluster.Free(node, resource);
  }
  return free >= ToAmount(precondition->quantity);
}

void Commit(const Context& context, GroupId id) {
  World& world = context.world;
  Group& group = world.groups[id];
  for (const int32_t bundle : group.placed) CountBundle(world, id, bundle, -1);
  ListPlacedBundles(group);
  NodeId last = kNone;
  for (const int32_t bundle : group.placed) {
    const NodeId node = group.bundles[bundle].node;
    CountBundle(world, id, bundle, 1);
    NoteArrival(world, world.GroupPlanOf(id).step, node);
    if (node != std::exchange(last, node)) ReviewQueues(world, kNone, kAnyBundle, node);
  }
  group.state = GroupState::kCreated;
  group.created_at = world.now;
  group.last_failure = {};
  Requeue(world, id, Queueing::kNo);
  NoteClusterChange(world);
  context.Report(TraceKind::kGroupPlaced, id);
  ReviewAllQueues(world, id);
  AnswerGroup(world, id);
}

bool CanReserve(Cluster cluster, const GroupRequest& request, const Placement& placement,
                std::vector<Bundle> bundles) {
  return ReserveBundles(cluster, request, placement, bundles) == kNone;
}

void EndWorkIn(const Context& context, GroupId id) {
  for (const PlanId user : context.world.GroupPlanOf(id).users) {
    const WorkPlan& plan = context.program.plans[user];
    for (WorkId member = plan.first; member < plan.first + plan.count; ++member) {
      const Work& work = context.world.work[member];
      if (work.group != id) continue;
      // Work that has reached none of the group's nodes hears nothing, and waits for ever; so does a retry.
      if (work.state == WorkState::kRunning) {
        LoseWorker(context, member, Cause::kGroupRemoved);
      } else if (work.state == WorkState::kPending && work.queued_at != kNone) {
        KillWork(context, member, Cause::kGroupRemoved);
      }
    }
  }
}

}  // namespace

void CreateGroup(const Context& context, GroupId plan_id) {
  World& world = context.world;
  const GroupPlan& plan = context.program.groups[plan_id];
  if (!plan.starts_on.empty()) return;
  if (world.groups[world.latest_group[plan_id]].state != GroupState::kNotSubmitted) {
    world.latest_group[plan_id] = static_cast<GroupId>(world.groups.size());
    world.groups.push_back({.plan = plan_id, .bundles = std::vector<Bundle>(plan.request.size())});
  }
  const GroupId id = world.latest_group[plan_id];
  Group& group = world.groups[id];
  group.submitted_at = world.now;
  group.failed_precondition = !plan.rejection && !MeetsPrecondition(world, plan);
  if (plan.rejection || group.failed_precondition || IsRayNameTaken(world, plan.spec().ray_name)) {
    group.state = GroupState::kRejected;
    context.Report(TraceKind::kGroupRejected, id);
    return AnswerGroup(world, id);
  }
  group.state = GroupState::kPending;
  ReopenTies(world);
  Requeue(world, id, Queueing::kFresh);
  while (group.queueing == Queueing::kFresh && world.queue.spinning.empty()) {
    AttemptGroup(context, world.queue.fresh.front());
  }
  if (group.queueing == Queueing::kFresh) context.Report(TraceKind::kGroupBlocked, id);
}

void PlaceStartingGroups(const Context& context) {
  World& world = context.world;
  for (GroupId id = 0; id < std::ssize(world.groups); ++id) {
    const GroupPlan& plan = context.program.groups[id];
    if (plan.starts_on.empty()) continue;
    Group& group = world.groups[id];
    group.submitted_at = 0;
    ReserveBundles(world.cluster, plan.request, {{.nodes = plan.starts_on}}, group.bundles);
    Commit(context, id);
    if (group.placed.size() == group.bundles.size()) continue;
    group.state = GroupState::kRescheduling;
    Requeue(world, id, Queueing::kSpinning);
  }
}

void AttemptGroup(const Context& context, GroupId id) {
  World& world = context.world;
  Group& group = world.groups[id];
  Placement placement = PlaceByPolicy(world, id, context.chooser);
  Attempt& attempt = placement.attempt;
  if (attempt.status == AttemptStatus::kPlaced && world.GroupPlanOf(id).spec().seen_waiting &&
      world.scripts[kRootScript].next <= context.program.dumped_steps &&
      CanReserve(world.cluster, world.GroupPlanOf(id).request, placement, group.bundles)) {
    group.last_failure = std::move(attempt);
    context.Report(TraceKind::kGroupHeldUnseen, id);
    return Requeue(world, id, Queueing::kHeldUnseen);
  }
  if (attempt.status == AttemptStatus::kPlaced) {
    attempt.stuck_bundle =
        ReserveBundles(world.cluster, world.GroupPlanOf(id).request, placement, group.bundles);
    if (attempt.stuck_bundle == kNone) return Commit(context, id);
    context.Report(TraceKind::kGroupRefused, id, attempt.nodes[attempt.stuck_bundle]);
  } else {
    const bool failed = attempt.status == AttemptStatus::kFailed;
    context.Report(failed ? TraceKind::kGroupFailed : TraceKind::kGroupInfeasible, id,
                   attempt.stuck_bundle);
  }
  group.tried_at_version = world.queue.version;
  if (attempt.met_tie) world.queue.lost_ties.push_back(id);
  group.last_failure = std::move(attempt);
  if (group.last_failure.status == AttemptStatus::kInfeasible) return Requeue(world, id, Queueing::kParked);
  Requeue(world, id, group.state == GroupState::kRescheduling ? Queueing::kSpinning : Queueing::kBackedOff);
  NoteFailureInRetryFilter(world, id);
}

bool RemoveGroup(const Context& context, GroupId id) {
  World& world = context.world;
  Group& group = world.groups[id];
  if (!IsLive(group)) return false;
  context.observer.BeforeEnd(world, {.group = id});
  group.left_waiting = group.state != GroupState::kCreated;
  group.state = GroupState::kRemoved;
  ReopenTies(world);
  context.Report(TraceKind::kGroupRemoved, id);
  Requeue(world, id, Queueing::kNo);
  EndWorkIn(context, id);
  const std::vector<int32_t> placed = std::exchange(group.placed, {});
  group.charge_orders.clear();
  for (const int32_t bundle : placed) {
    ReturnBundle(world.cluster, group.bundles[bundle]);
    CountBundle(world, id, bundle, -1);
  }
  NodeId last = kNone;
  for (const int32_t bundle : placed) {
    if (group.bundles[bundle].node == last) continue;
    last = group.bundles[bundle].node;
    NoteClusterChange(world);
    ReviewQueues(world, kNone, kAnyBundle, last);
    world.freed.emplace_back(kNone, last);
  }
  AnswerGroup(world, id);
  return true;
}

void LoseBundlesOn(const Context& context, NodeId node) {
  World& world = context.world;
  for (GroupId id = 0; id < std::ssize(world.groups); ++id) {
    Group& group = world.groups[id];
    const std::span<const int32_t> lost = group.PlacedOn(node);
    if (lost.empty()) continue;
    for (const int32_t bundle : lost) {
      ReturnBundle(world.cluster, group.bundles[bundle]);
      CountBundle(world, id, bundle, -1);
      group.bundles[bundle] = Bundle();
      for (Order& order : group.charge_orders) order.Forget(bundle);
    }
    ListPlacedBundles(group);
    group.was_rescheduled = true;
    // A group that was already rescheduling stays where it is in the queue, even if parked.
    if (std::exchange(group.state, GroupState::kRescheduling) == GroupState::kCreated) {
      Requeue(world, id, Queueing::kSpinning);
    }
    context.Report(TraceKind::kGroupLostBundles, id, node);
  }
}

void WakeParkedGroups(World& world) {
  while (!world.queue.parked.empty()) Requeue(world, world.queue.parked.front(), Queueing::kFresh);
}

void ListAttempts(World& world) {
  GroupQueue& queue = world.queue;
  if (!std::exchange(queue.attempts_are_stale, false)) return;
  std::vector<GroupId>& attempts = world.agenda.attempts;
  attempts.clear();
  const bool blocked = !queue.spinning.empty();
  if (!blocked && !queue.fresh.empty()) attempts.push_back(queue.fresh.front());
  if (!blocked && queue.filters_retries()) return ListFilteredRetries(world);
  for (const GroupId id : blocked ? queue.spinning : queue.backed_off) {
    if (world.groups[id].tried_at_version != queue.version) attempts.push_back(id);
  }
}

}  // namespace pgsim::sim
