#include "sim/ray/core/lease_queues.h"

namespace pgsim::sim {

void JoinQueue(World& world, WorkId id, NodeId node) {
  LeaseQueue& line = world.leases[world.LeaseKeyOf(id, node)];
  Work& work = world.work[id];
  work.is_queued = true;
  work.queued_at = node;
  work.previous = line.tail;
  work.next = kNone;
  if (world.program->PlanOf(id).kind == WorkKind::kTask) {
    while (work.previous != kNone && world.work[work.previous].ticket > work.ticket) {
      work.next = work.previous;
      work.previous = world.work[work.previous].previous;
    }
  }
  (work.previous == kNone ? line.head : world.work[work.previous].next) = id;
  (work.next == kNone ? line.tail : world.work[work.next].previous) = id;
  ++line.size;
}

void LeaveQueue(World& world, WorkId id) {
  Work& work = world.work[id];
  const auto entry = world.leases.find(world.LeaseKeyOf(id, work.queued_at));
  LeaseQueue& line = entry->second;
  (work.previous == kNone ? line.head : world.work[work.previous].next) = work.next;
  (work.next == kNone ? line.tail : world.work[work.next].previous) = work.previous;
  if (--line.size == 0) world.leases.erase(entry);
  work.is_queued = work.jostled = false;
  work.queued_at = work.previous = work.next = kNone;
}

WorkId HeadOf(const World& world, const LeaseKey& key) {
  const auto line = world.leases.find(key);
  return line == world.leases.end() ? kNone : line->second.head;
}

}  // namespace pgsim::sim
