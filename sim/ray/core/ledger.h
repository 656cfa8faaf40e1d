// What a node really has for a piece of work: its own resources, or the stock of a group's bundles on it.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Why a node does not start a piece of work.
struct Refusal {
  enum Reason : uint8_t {
    kNo,
    kNoUsableNode,
    kBusy,              // Too little of `need` is free.
    kSplitOverDevices,  // Enough is free in all, which is what other nodes see, but no device has it.
    kSplitOverBundles,  // Likewise, but no one bundle has it.
    kOverFairShare,
    kBehindOthers,
  };

  Reason reason = kNo;
  Need need;

  explicit operator bool() const { return reason != kNo; }
};

// Whether the node could hand the work what it holds, device by device and bundle by bundle.
Refusal RefusalOn(const Core& core, WorkId work, NodeId node);
inline bool HasRoomFor(const Core& core, WorkId work, NodeId node) { return !RefusalOn(core, work, node); }
// What each device, or each pool, that the work could use on the node has left.
absl::InlinedVector<Amount, 8> FreeFor(const Core& core, WorkId work, NodeId node, ResourceId resource);
// How many more copies of index -1 work the node would start; kNone if scraps could add up to look like room.
int64_t CopiesThatFit(const Core& core, WorkId work, NodeId node);
// Whether the bundle could hand out the need.
bool BundleHasRoom(const Core& core, const Bundle& bundle, const Need& need);

// The node must have room.
void ChargeWork(const Context& context, WorkId work, NodeId node);
void RefundWork(Core& core, WorkId work);

// A blocked task lends its CPU, and on waking takes it back whether or not it is free.
void LendCpu(Core& core, WorkId work);
void ReclaimCpu(Core& core, WorkId work);

// Any change to the nodes lets waiting groups try again, since taking resources can change a greedy choice
// too.
void NoteClusterChange(Core& core);
// Other changes leave every score as it was, but a tie is known to stick only while nothing at all happens.
void ReopenTies(Core& core);

}  // namespace pgsim::sim
