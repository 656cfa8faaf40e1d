// Takes pending work to a node, and from that node's queue to a worker.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Starts the work, queues it, or gives up on it.
void RouteWork(const Context& context, WorkId work);
// Takes it out of whatever it waits in.
void WithdrawWork(World& world, WorkId work);

bool CanStartFromQueue(const World& world, const LeaseKey& key);
void StartFromQueue(const Context& context, const LeaseKey& key);
bool CanMoveFromQueue(const World& world, const LeaseKey& key);
void MoveFromQueue(const Context& context, const LeaseKey& key);

// Whether the node holds the work back so that other classes get their share of its CPUs.
bool IsOverFairShare(const World& world, WorkId work, NodeId node);

// Puts on the agenda what the work queued on a node may now do.
void ReviewQueues(World& world, GroupId group, int32_t bundle, NodeId node);
// After nodes or bundles came or went: for all work aimed at the group, or at none.
void ReviewAllQueues(World& world, GroupId group);
// Tells work queued elsewhere of room that a node's own queue has left over.
void AnnounceFreedRoom(World& world);

}  // namespace pgsim::sim
