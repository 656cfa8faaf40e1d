// What changes about tasks, actors and jobs during a run.
#pragma once

#include <compare>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/device_shares.h"
#include "sim/ray/core/options.h"

namespace pgsim::sim {

enum class WorkState : uint8_t { kNotSubmitted, kPending, kRunning, kFinished, kDead, kRejected };

// Why work died, or last lost its worker.
enum class Cause : uint8_t {
  kNone,
  kKilled,
  kGroupRemoved,
  kOutOfScope,
  kExited,
  kJobEnded,
  kOwnerEnded,
  kOwnerDied,
  kNodeDied,
  kPreempted,  // Its node died while draining.
  kUnschedulable,
  kWorkerDied,
  kRaised,
};

constexpr bool IsOnPurpose(Cause cause) { return cause >= Cause::kKilled && cause <= Cause::kOwnerEnded; }

struct Charge {
  Share share;
  int32_t bundle = kNone;  // kNone: the node's own resources.
};

using Charges = absl::InlinedVector<Charge, 2>;

struct Work {
  WorkState state = WorkState::kNotSubmitted;
  Cause cause = Cause::kNone;
  bool answered = false;  // Whether a wait for it would return.
  bool is_queued = false;
  bool left_waiting = false;     // It was ended while it waited for room.
  bool jostled = false;          // It has lost its turn among the jostled work at the front of its queue.
  bool in_flight = false;        // It is pending, and has yet to reach the raylet that decides for it.
  bool bounced = false;          // A node without room has sent it back into flight.
  bool lingers = false;          // It has ended, and its node has yet to take back what it held.
  ThreadId unheard_for = kNone;  // The GCS may not know what it holds when this thread next makes a group.
  int32_t blocked = 0;           // Its threads that are waiting. A blocked task has given its CPU back.
  int32_t losses = 0;
  int32_t retries_used = 0;
  bool woke = false;      // Whether it has taken its CPU back since it started.
  int32_t abandoned = 0;  // Equal requests that its caller has given up on, which still wait on Ray.
  WorkId owner = kNone;   // kNone: the first driver.
  GroupId group = kNone;
  NodeId target = kNone;     // Of its affinity.
  NodeId node = kNone;       // Where it runs, or last ran.
  NodeId queued_at = kNone;  // kNone while no node is feasible.
  WorkId previous = kNone;
  WorkId next = kNone;
  int64_t ticket = 0;  // The order of submission.
  Time submitted_at = kNever;
  Time started_at = kNever;
  Time ends_at = kNever;
  Charges charges;  // What it holds, or last held.

  bool HoldsCharges() const { return state == WorkState::kRunning || lingers; }
  bool IsActive() const { return state == WorkState::kPending || state == WorkState::kRunning; }
};

// Work of one class waits first in, first out.
struct LeaseKey {
  GroupId group = kNone;
  int32_t bundle = kAnyBundle;
  NodeId node = kNone;
  int32_t scheduling_class = kNone;

  friend auto operator<=>(const LeaseKey&, const LeaseKey&) = default;
};

struct LeaseQueue {
  WorkId head = kNone;
  WorkId tail = kNone;
  int32_t size = 0;
  bool start_is_due = false;
  bool move_is_due = false;
};

const char* NameOf(WorkState state);
// As a clause: "its node died".
const char* Describe(Cause cause);

// In ascending order.
std::vector<int> DeviceIndexesOf(const Work& work, ResourceId resource);
inline std::vector<int> GpuIdsOf(const Work& work) { return DeviceIndexesOf(work, kGpu); }

}  // namespace pgsim::sim
