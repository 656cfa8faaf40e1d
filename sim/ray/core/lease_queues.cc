#include "sim/ray/core/lease_queues.h"

namespace pgsim::sim {

void JoinLine(World& world, WorkId id, NodeId node) {
  Line& line = world.lines[world.LineOf(id, node)];
  Work& work = world.work[id];
  work.in_line = true;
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

void LeaveLine(World& world, WorkId id) {
  Work& work = world.work[id];
  const auto entry = world.lines.find(world.LineOf(id, work.queued_at));
  Line& line = entry->second;
  (work.previous == kNone ? line.head : world.work[work.previous].next) = work.next;
  (work.next == kNone ? line.tail : world.work[work.next].previous) = work.previous;
  if (--line.size == 0) world.lines.erase(entry);
  work.in_line = work.jostled = false;
  work.queued_at = work.previous = work.next = kNone;
}

WorkId HeadOf(const World& world, const LineKey& key) {
  const auto line = world.lines.find(key);
  return line == world.lines.end() ? kNone : line->second.head;
}

}  // namespace pgsim::sim
