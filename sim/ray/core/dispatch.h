// Takes pending work to a node, and from that node's queue to a worker.
#pragma once

#include "sim/ray/core/ledger.h"

namespace pgsim::sim {

// Starts the work, queues it, or gives up on it. With `may_bounce`, it may instead be sent to a node that
// only looks free, and come back; then this returns false.
bool RouteWork(const Context& context, WorkId work, bool may_bounce = false);
// Takes it out of whatever it waits in.
void WithdrawWork(Core& core, WorkId work);

bool CanStartFromQueue(const Core& core, const LeaseKey& key);
void StartFromQueue(const Context& context, const LeaseKey& key);
bool CanMoveFromQueue(const Core& core, const LeaseKey& key);
void MoveFromQueue(const Context& context, const LeaseKey& key);

// Whether the node holds the work back so that other classes get their share of its CPUs.
bool IsOverFairShare(const Core& core, WorkId work, NodeId node);
// For pending work, by the same tests that keep it from starting.
Refusal WhyWaiting(const Core& core, WorkId work);

// Puts on the agenda what the work queued on a node may now do.
void ReviewQueues(Core& core, GroupId group, int32_t bundle, NodeId node);
// After nodes or bundles came or went: for all work aimed at the group, or at none.
void ReviewAllQueues(Core& core, GroupId group);
// Tells work queued elsewhere of room that a node's own queue has left over.
void AnnounceFreedRoom(Core& core);

}  // namespace pgsim::sim
