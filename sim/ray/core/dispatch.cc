#include "sim/ray/core/dispatch.h"

#include <algorithm>

#include "sim/ray/core/ledger.h"
#include "sim/ray/core/lease_queues.h"
#include "sim/ray/core/routing.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

Amount OwnCpuOf(const World& world, WorkId work) {
  const WorkPlan& plan = world.program->PlanOf(work);
  return plan.group == kNone ? AmountIn(plan.held, kCpu) : 0;
}

// How many classes share the node's CPUs evenly: all that queue for them, once they ask for more than it has.
int32_t CompetingClasses(const World& world, WorkId work, NodeId node) {
  if (OwnCpuOf(world, work) == 0) return 0;
  const bool arriving = world.work[work].queued_at != node;
  AmountSum queued = arriving ? OwnCpuOf(world, work) : 0;
  int32_t classes = arriving ? 1 : 0;
  ForEachQueue(world, kNone, kAnyBundle, node, [&](const LeaseKey&, const LeaseQueue& line) {
    queued += AmountSum(OwnCpuOf(world, line.head)) * line.size;
    classes += OwnCpuOf(world, line.head) > 0 ? 1 : 0;
  });
  return queued > world.cluster.Total(node, kCpu) ? classes : 0;
}

bool CanStartOn(const World& world, WorkId work, NodeId node) {
  return HasRoomFor(world, work, node) && !IsOverFairShare(world, work, node);
}

void ScheduleMove(World& world, const LeaseKey& key, LeaseQueue& line) {
  if (!std::exchange(line.move_is_due, true))
    world.agenda.others.push_back({.kind = EventKind::kMove, .line = key});
}

void Review(World& world, const LeaseKey& key, LeaseQueue& line) {
  if (key.node != kNone && CanStartOn(world, line.head, key.node)) {
    if (!std::exchange(line.start_is_due, true))
      world.agenda.starts.push_back({.kind = EventKind::kStart, .line = key});
  } else if (key.node == kNone || !LooksAvailable(world, line.head, key.node)) {
    ScheduleMove(world, key, line);
  }
}

void Enqueue(const Context& context, WorkId work, NodeId node) {
  JoinQueue(context.world, work, node);
  context.Report(TraceKind::kWorkQueued, work, node);
  // Even an arrival changes what a fair share is.
  if (node != kNone && OwnCpuOf(context.world, work) > 0) ReviewQueues(context.world, kNone, kAnyBundle, node);
}

// A caller gives each worker that it is granted to its oldest task of that class, wherever that one queues.
WorkId OldestOfSameCaller(const World& world, WorkId work) {
  const Program& program = *world.program;
  if (program.PlanOf(work).kind != WorkKind::kTask) return work;
  const LeaseKey own = world.LeaseKeyOf(work, kNone);
  WorkId oldest = work;
  ForEachQueue(world, own.group, own.bundle, std::nullopt, [&](const LeaseKey& key, const LeaseQueue& line) {
    if (key.work_class == own.work_class && world.work[line.head].ticket < world.work[oldest].ticket &&
        program.OwnerOf(line.head) == program.OwnerOf(work)) {
      oldest = line.head;
    }
  });
  return oldest;
}

// `work` is in no line.
void Grant(const Context& context, WorkId work, NodeId node) {
  World& world = context.world;
  const WorkId oldest = OldestOfSameCaller(world, work);
  if (oldest != work) {
    JoinQueue(world, work, world.work[oldest].queued_at);
    LeaveQueue(world, oldest);
  }
  StartWork(context, oldest, node);
}

void SendToNode(const Context& context, WorkId work) {
  const World& world = context.world;
  const NodeId node = ChooseNode(context, work);
  if (node == kNone && IsUnschedulable(context.program.PlanOf(work), Prospect::kNoNode)) {
    KillWork(context, work, Cause::kUnschedulable);
  } else if (node != kNone && HeadOf(world, world.LeaseKeyOf(work, node)) == kNone &&
             CanStartOn(world, work, node)) {
    Grant(context, work, node);
  } else {
    Enqueue(context, work, node);
  }
}

// A node that was sent actors by another hands them all back when room appears elsewhere. They return in any
// order.
void JostleActors(World& world, const LeaseKey& key) {
  const LeaseQueue& line = world.leases[key];
  const bool was_sent = key.node != kNone && key.node != CallerNode(world, line.head);
  if (!was_sent || world.program->PlanOf(line.head).kind != WorkKind::kActor) return;
  for (WorkId id = line.tail; id != kNone && !world.work[id].jostled; id = world.work[id].previous) {
    world.work[id].jostled = true;
  }
}

WorkId NextInQueue(const Context& context, WorkId head) {
  std::vector<WorkId> level = {head};
  for (WorkId id = context.world.work[head].next; id != kNone && context.world.work[id].jostled;
       id = context.world.work[id].next) {
    level.push_back(id);
  }
  return ChooseAmong(context.chooser, ChoiceKind::kNextInQueue, kNone, level);
}

}  // namespace

bool IsOverFairShare(const World& world, WorkId work, NodeId node) {
  const auto own = world.running_tasks.find({node, world.program->PlanOf(work).work_class});
  if (own == world.running_tasks.end()) return false;
  const int32_t classes = CompetingClasses(world, work, node);
  if (classes < 2) return false;
  int32_t running = 0;
  for (auto entry = world.running_tasks.lower_bound({node, kNone});
       entry != world.running_tasks.end() && entry->first.first == node; ++entry) {
    running += entry->second;
  }
  return own->second > running / classes;
}

void RouteWork(const Context& context, WorkId work) {
  if (HeadOf(context.world, context.world.LeaseKeyOf(work, kNone)) != kNone) {
    Enqueue(context, work, kNone);
  } else {
    SendToNode(context, work);
  }
}

void WithdrawWork(World& world, WorkId id) {
  const Work& work = world.work[id];
  if (!work.is_queued) {
    std::erase_if(world.agenda.others, [&](const Event& event) {
      return event.kind == EventKind::kResubmit && event.subject == id;
    });
    return;
  }
  const LeaseKey key = world.LeaseKeyOf(id, work.queued_at);
  LeaveQueue(world, id);
  ReviewQueues(world, key.group, key.bundle, key.node);
}

bool CanStartFromQueue(const World& world, const LeaseKey& key) {
  const WorkId head = HeadOf(world, key);
  return head != kNone && CanStartOn(world, head, key.node);
}

void StartFromQueue(const Context& context, const LeaseKey& key) {
  World& world = context.world;
  WorkId head = HeadOf(world, key);
  if (head == kNone) return;
  world.leases[key].start_is_due = false;
  if (CanStartOn(world, head, key.node)) {
    // Ray tests a class's fair share once, and then starts all of it that fits.
    const bool all_that_fit = CompetingClasses(world, head, key.node) > 1;
    do {
      const WorkId next = NextInQueue(context, head);
      LeaveQueue(world, next);
      Grant(context, next, key.node);
      head = HeadOf(world, key);
    } while (all_that_fit && head != kNone && HasRoomFor(world, head, key.node));
  }
  ReviewQueues(world, key.group, key.bundle, key.node);
}

bool CanMoveFromQueue(const World& world, const LeaseKey& key) {
  const WorkId head = HeadOf(world, key);
  if (head == kNone) return false;
  if (key.node == kNone) return ProspectOf(world, head) != Prospect::kNoNode;
  if (LooksAvailable(world, head, key.node) || IsOverFairShare(world, head, key.node)) return false;
  const Prospect prospect = ProspectOf(world, head);
  if (world.cluster.IsUsable(key.node)) return prospect == Prospect::kAvailable;
  // A draining node passes its queue on if it can, and otherwise keeps it.
  return prospect != Prospect::kNoNode || IsUnschedulable(world.program->PlanOf(head), prospect);
}

void MoveFromQueue(const Context& context, const LeaseKey& key) {
  World& world = context.world;
  const WorkId head = HeadOf(world, key);
  if (head == kNone) return;
  world.leases[key].move_is_due = false;
  if (!CanMoveFromQueue(world, key)) return;
  JostleActors(world, key);
  const WorkId next = NextInQueue(context, head);
  WithdrawWork(world, next);
  SendToNode(context, next);
}

void ReviewQueues(World& world, GroupId group, int32_t bundle, NodeId node) {
  ForEachQueue(world, group, bundle, node, [&](const LeaseKey& key, LeaseQueue& line) { Review(world, key, line); });
}

void ReviewAllQueues(World& world, GroupId group) {
  for (auto line = world.leases.lower_bound({group, kAnyBundle, kNone, kNone});
       line != world.leases.end() && line->first.group == group; ++line) {
    Review(world, line->first, line->second);
  }
}

void AnnounceFreedRoom(World& world) {
  for (const std::pair<GroupId, NodeId>& freed : world.freed) {
    // The copies of one step see a node alike, and often head thousands of lines.
    PlanId asked = kNone;
    bool is_available = false;
    ForEachQueue(world, freed.first, kAnyBundle, std::nullopt, [&](const LeaseKey& key, LeaseQueue& line) {
      if (key.node == freed.second || line.move_is_due) return;
      const PlanId plan = world.program->plan_of[line.head];
      if (std::exchange(asked, plan) != plan) is_available = LooksAvailable(world, line.head, freed.second);
      if (is_available) ScheduleMove(world, key, line);
    });
  }
  world.freed.clear();
}

}  // namespace pgsim::sim
