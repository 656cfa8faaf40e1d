#include "sim/ray/core/dispatch.h"

#include <algorithm>

#include "sim/ray/core/flights.h"
#include "sim/ray/core/lease_queues.h"
#include "sim/ray/core/ledger.h"
#include "sim/ray/core/routing.h"
#include "sim/ray/core/views.h"
#include "sim/ray/core/waits.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

Amount OwnCpuOf(const Core& core, WorkId work) {
  const WorkDeclaration& declared = core.DeclarationOf(work);
  return declared.group == kNone ? AmountIn(declared.held, kCpu) : 0;
}

// How many classes share the node's CPUs evenly: all that queue for them, once they ask for more than it has.
int32_t CompetingClasses(const Core& core, WorkId work, NodeId node) {
  if (OwnCpuOf(core, work) == 0) return 0;
  const bool arriving = core.work[work].queued_at != node;
  AmountSum queued = arriving ? OwnCpuOf(core, work) : 0;
  int32_t classes = arriving ? 1 : 0;
  ForEachQueue(core, kNone, kAnyBundle, node, [&](const LeaseKey&, const LeaseQueue& queue) {
    queued += AmountSum(OwnCpuOf(core, queue.head)) * queue.size;
    classes += OwnCpuOf(core, queue.head) > 0 ? 1 : 0;
  });
  return queued > core.cluster.Total(node, kCpu) ? classes : 0;
}

bool CanStartOn(const Core& core, WorkId work, NodeId node) {
  return HasRoomFor(core, work, node) && !IsOverFairShare(core, work, node);
}

void ScheduleMove(Core& core, const LeaseKey& key, LeaseQueue& queue) {
  if (!std::exchange(queue.move_is_due, true))
    core.agenda.others.push_back({.kind = EventKind::kMove, .at = key});
}

void Review(Core& core, const LeaseKey& key, LeaseQueue& queue) {
  if (key.node != kNone && CanStartOn(core, queue.head, key.node)) {
    if (!std::exchange(queue.start_is_due, true))
      core.agenda.starts.push_back({.kind = EventKind::kStart, .at = key});
  } else if (key.node == kNone || !LooksAvailable(core, queue.head, key.node)) {
    ScheduleMove(core, key, queue);
  }
}

void Enqueue(const Context& context, WorkId work, NodeId node) {
  JoinQueue(context.core, work, node);
  context.Tell(NoticeKind::kWorkQueued, work, node);
  // Even an arrival changes what a fair share is.
  if (node != kNone && OwnCpuOf(context.core, work) > 0) ReviewQueues(context.core, kNone, kAnyBundle, node);
}

// A caller gives each worker that it is granted to its oldest task of that class, wherever that one queues.
WorkId OldestOfSameCaller(const Core& core, WorkId work) {
  if (core.DeclarationOf(work).kind != WorkKind::kTask) return work;
  const LeaseKey own = core.LeaseKeyOf(work, kNone);
  WorkId oldest = work;
  ForEachQueue(core, own.group, own.bundle, std::nullopt, [&](const LeaseKey& key, const LeaseQueue& queue) {
    if (key.scheduling_class == own.scheduling_class &&
        core.work[queue.head].ticket < core.work[oldest].ticket &&
        core.work[queue.head].owner == core.work[work].owner) {
      oldest = queue.head;
    }
  });
  return oldest;
}

// `work` is in no queue.
void Grant(const Context& context, WorkId work, NodeId node) {
  Core& core = context.core;
  const WorkId oldest = OldestOfSameCaller(core, work);
  if (oldest != work) {
    JoinQueue(core, work, core.work[oldest].queued_at);
    LeaveQueue(core, oldest);
  }
  StartWork(context, oldest, node);
}

void SendToNode(const Context& context, WorkId work, NodeId node) {
  const Core& core = context.core;
  if (node == kNone && IsUnschedulable(core.DeclarationOf(work), Prospect::kNoNode)) {
    EndWork(context, work, Cause::kUnschedulable);
  } else if (node != kNone && HeadOf(core, core.LeaseKeyOf(work, node)) == kNone &&
             CanStartOn(core, work, node)) {
    Grant(context, work, node);
  } else {
    Enqueue(context, work, node);
  }
}

// A node that was sent actors by another hands them all back when room appears elsewhere. They return in any
// order.
void JostleActors(Core& core, const LeaseKey& key) {
  const LeaseQueue& queue = core.leases[key];
  const bool was_sent = key.node != kNone && key.node != core.NodeOfCaller(core.work[queue.head].owner);
  if (!was_sent || core.DeclarationOf(queue.head).kind != WorkKind::kActor) return;
  for (WorkId id = queue.tail; id != kNone && !core.work[id].jostled; id = core.work[id].previous) {
    core.work[id].jostled = true;
  }
}

WorkId NextInQueue(const Context& context, WorkId head) {
  std::vector<WorkId> level = {head};
  for (WorkId id = context.core.work[head].next; id != kNone && context.core.work[id].jostled;
       id = context.core.work[id].next) {
    level.push_back(id);
  }
  return ChooseAmong(context.chooser, ChoiceKind::kNextInQueue, kNone, level);
}

}  // namespace

bool IsOverFairShare(const Core& core, WorkId work, NodeId node) {
  const auto own = core.cache.running_tasks.find({node, core.DeclarationOf(work).scheduling_class});
  if (own == core.cache.running_tasks.end()) return false;
  const int32_t classes = CompetingClasses(core, work, node);
  if (classes < 2) return false;
  int32_t running = 0;
  for (auto entry = core.cache.running_tasks.lower_bound({node, kNone});
       entry != core.cache.running_tasks.end() && entry->first.first == node; ++entry) {
    running += entry->second;
  }
  return own->second > running / classes;
}

Refusal WhyWaiting(const Core& core, WorkId id) {
  const NodeId node = core.work[id].queued_at;
  if (node == kNone || !core.cluster.IsUsable(node)) return {Refusal::kNoUsableNode};
  if (const Refusal refusal = RefusalOn(core, id, node)) return refusal;
  return {IsOverFairShare(core, id, node) ? Refusal::kOverFairShare : Refusal::kBehindOthers};
}

bool RouteWork(const Context& context, WorkId work, bool may_bounce) {
  Core& core = context.core;
  if (HeadOf(core, core.LeaseKeyOf(work, kNone)) != kNone) return Enqueue(context, work, kNone), true;
  const WorkDeclaration& declared = core.DeclarationOf(work);
  const bool weighs_nodes =
      declared.group == kNone && !declared.placement.empty() && !declared.HasHardAffinity();
  const OldView view = weighs_nodes ? ChooseViewOfRaylet(context, work) : OldView();
  const NodeId node = Through(view, core.cluster, [&] { return ChooseNode(context, work); });
  if (view.empty() || node != view.front().node) return SendToNode(context, work, node), true;
  context.TellOvertaking({.work = work}, view.front().cause, Lag::kFreshElsewhere);
  // ClusterLeaseManager, with grant_or_reject: the node takes the work if it can, however it scores.
  if (LooksAvailable(core, work, node)) return SendToNode(context, work, node), true;
  if (!may_bounce) SendToNode(context, work, ChooseNode(context, work));
  return !may_bounce;
}

void WithdrawWork(Core& core, WorkId id) {
  const Work& work = core.work[id];
  if (work.in_flight) return LeaveFlight(core, id);
  if (!work.is_queued) return Cancel(core, {EventKind::kResubmit, id});
  const LeaseKey key = core.LeaseKeyOf(id, work.queued_at);
  LeaveQueue(core, id);
  ReviewQueues(core, key.group, key.bundle, key.node);
}

bool CanStartFromQueue(const Core& core, const LeaseKey& key) {
  const WorkId head = HeadOf(core, key);
  return head != kNone && CanStartOn(core, head, key.node);
}

void StartFromQueue(const Context& context, const LeaseKey& key) {
  Core& core = context.core;
  WorkId head = HeadOf(core, key);
  if (head == kNone) return;
  core.leases[key].start_is_due = false;
  if (CanStartOn(core, head, key.node)) {
    // Ray tests a class's fair share once, and then starts all of it that fits.
    const bool all_that_fit = CompetingClasses(core, head, key.node) > 1;
    do {
      const WorkId next = NextInQueue(context, head);
      LeaveQueue(core, next);
      Grant(context, next, key.node);
      head = HeadOf(core, key);
    } while (all_that_fit && head != kNone && HasRoomFor(core, head, key.node));
  }
  ReviewQueues(core, key.group, key.bundle, key.node);
}

bool CanMoveFromQueue(const Core& core, const LeaseKey& key) {
  const WorkId head = HeadOf(core, key);
  if (head == kNone) return false;
  if (key.node == kNone) return ProspectOf(core, head) != Prospect::kNoNode;
  if (LooksAvailable(core, head, key.node) || IsOverFairShare(core, head, key.node)) return false;
  const Prospect prospect = ProspectOf(core, head);
  if (core.cluster.IsUsable(key.node)) return prospect == Prospect::kAvailable;
  // A draining node passes its queue on if it can, and otherwise keeps it.
  return prospect != Prospect::kNoNode || IsUnschedulable(core.DeclarationOf(head), prospect);
}

void MoveFromQueue(const Context& context, const LeaseKey& key) {
  Core& core = context.core;
  const WorkId head = HeadOf(core, key);
  if (head == kNone) return;
  core.leases[key].move_is_due = false;
  if (!CanMoveFromQueue(core, key)) return;
  JostleActors(core, key);
  const WorkId next = NextInQueue(context, head);
  WithdrawWork(core, next);
  SendToNode(context, next, ChooseNode(context, next, key.node == kNone));
}

void ReviewQueues(Core& core, GroupId group, int32_t bundle, NodeId node) {
  ForEachQueue(core, group, bundle, node,
               [&](const LeaseKey& key, LeaseQueue& queue) { Review(core, key, queue); });
}

void ReviewAllQueues(Core& core, GroupId group) {
  for (auto queue = core.leases.lower_bound({group, kAnyBundle, kNone, kNone});
       queue != core.leases.end() && queue->first.group == group; ++queue) {
    Review(core, queue->first, queue->second);
  }
}

void AnnounceFreedRoom(Core& core) {
  for (const std::pair<GroupId, NodeId>& freed : core.freed) {
    // The copies of one step see a node alike, and often head thousands of queues.
    DeclarationId asked = kNone;
    bool is_available = false;
    ForEachQueue(core, freed.first, kAnyBundle, std::nullopt, [&](const LeaseKey& key, LeaseQueue& queue) {
      if (key.node == freed.second || queue.move_is_due) return;
      const DeclarationId declared = core.catalog->declaration_of[queue.head];
      if (std::exchange(asked, declared) != declared)
        is_available = LooksAvailable(core, queue.head, freed.second);
      if (is_available) ScheduleMove(core, key, queue);
    });
  }
  core.freed.clear();
}

}  // namespace pgsim::sim
