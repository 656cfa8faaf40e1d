// What a node really has for a piece of work: its own resources, or the stock of a group's bundles on it.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Whether the node could hand the work what it holds, device by device and bundle by bundle.
bool HasRoomFor(const World& world, WorkId work, NodeId node);
// The same for one of a bundle's resources.
bool BundleHasRoom(const World& world, const Bundle& bundle, const Need& need);

// The node must have room.
void ChargeWork(const Context& context, WorkId work, NodeId node);
void RefundWork(World& world, WorkId work);

// A blocked task lends its CPU, and on waking takes it back whether or not it is free.
void LendCpu(World& world, WorkId work);
void ReclaimCpu(World& world, WorkId work);

// Any change to the nodes lets waiting groups try again, since taking resources can change a greedy choice
// too.
void NoteClusterChange(World& world);
// Other changes leave every score as it was, but a tie is known to stick only while nothing at all happens.
void ReopenTies(World& world);

}  // namespace pgsim::sim
