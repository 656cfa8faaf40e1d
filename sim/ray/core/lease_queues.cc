#include "sim/ray/core/lease_queues.h"

namespace pgsim::sim {

void JoinQueue(Core& core, WorkId id, NodeId node) {
  LeaseQueue& queue = core.leases[core.LeaseKeyOf(id, node)];
  Work& work = core.work[id];
  work.is_queued = true;
  work.queued_at = node;
  work.previous = queue.tail;
  work.next = kNone;
  if (core.DeclarationOf(id).kind == WorkKind::kTask) {
    while (work.previous != kNone && core.work[work.previous].ticket > work.ticket) {
      work.next = work.previous;
      work.previous = core.work[work.previous].previous;
    }
  }
  (work.previous == kNone ? queue.head : core.work[work.previous].next) = id;
  (work.next == kNone ? queue.tail : core.work[work.next].previous) = id;
  ++queue.size;
}

void LeaveQueue(Core& core, WorkId id) {
  Work& work = core.work[id];
  const auto entry = core.leases.find(core.LeaseKeyOf(id, work.queued_at));
  LeaseQueue& queue = entry->second;
  (work.previous == kNone ? queue.head : core.work[work.previous].next) = work.next;
  (work.next == kNone ? queue.tail : core.work[work.next].previous) = work.previous;
  if (--queue.size == 0) core.leases.erase(entry);
  work.is_queued = work.jostled = false;
  work.queued_at = kNone;
  work.previous = work.next = kNone;
}

WorkId HeadOf(const Core& core, const LeaseKey& key) {
  const auto queue = core.leases.find(key);
  return queue == core.leases.end() ? kNone : queue->second.head;
}

}  // namespace pgsim::sim
