// The one engine behind every command. It does no I/O, and decides nothing arbitrary itself.
#pragma once

#include "sim/scenario/interpreter/world.h"
#include "sim/ray/cluster/chooser.h"

namespace pgsim::sim {

enum class TraceKind : uint8_t {
  kRootStep,  // `subject` is the position of one of the scenario's own steps.
  kClock,
  // `subject` is a group.
  kGroupRejected,
  kGroupPlaced,
  kGroupFailed,   // At the bundle `detail`.
  kGroupRefused,  // By the devices of the node `detail`.
  kGroupInfeasible,
  kGroupBlocked,
  kGroupHeldUnseen,
  kGroupLostBundles,
  kGroupRemoved,
  // `subject` is work.
  kWorkRejected,
  kWorkQueued,  // On the node `detail`, if any is feasible.
  kWorkStarted,
  kWorkBlocked,
  kWorkWoke,
  kWorkLost,
  kWorkEnded,
  // `subject` is a node.
  kNodeLaunched,
  kNodeIdledOut,
  kNodeJoined,
  kNodeDraining,
  kNodeRefusedDrain,
  kNodeDied,
  // `subject` is a host, and `detail` one of its jobs.
  kHostDeed,
  kHostJobChanged,
  kTimedOut,  // `subject` is the work that a loop waits for.
  kRanked,    // `subject` is a ranking.
  kNoEffect,  // The current step of the script `subject` found nothing to act on.
};

struct TraceEvent {
  TraceKind kind = TraceKind::kClock;
  int32_t subject = kNone;
  int32_t detail = kNone;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // A script has reached this expectation.
  virtual void OnExpectation(const World& /*world*/, int32_t /*expectation*/) {}
  // Nothing more can happen until the scenario takes its next step or the clock moves.
  virtual void OnRest(const World& /*world*/) {}
  // It is about to end or be removed, and with it what it owns.
  virtual void BeforeEnd(const World& /*world*/, const Party& /*party*/) {}
  virtual void OnTrace(const World& /*world*/, const TraceEvent& /*traced*/) {}
};

// Lets one thing happen. Returns false, having changed nothing, once the run is over.
bool Advance(World& world, Chooser& chooser, Observer& observer);

// Whether an event on the agenda has been overtaken, so that taking it would change nothing.
bool IsMoot(const World& world, const Event& event);

}  // namespace pgsim::sim
