// Plays a scenario on Ray's model, one occurrence at a time.
#pragma once

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

enum class TraceKind : uint8_t {
  kRootStep,  // The subject's index is the position of one of the scenario's own steps.
  kHostDeed,
  kHostJobChanged,
  kTimedOut,  // The subject is the work that a loop waits for.
  kRanked,    // The subject is rank 0.
  kNoEffect,  // The current step of the script found nothing to act on.
};

// What the scenario does, beside what Ray's notices tell.
struct TraceEvent {
  TraceKind kind = TraceKind::kRootStep;
  Subject subject;
  ScriptId script = kNone;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // A script has reached this expectation.
  virtual void OnExpectation(const World& /*world*/, int32_t /*expectation*/) {}
  // Nothing more can happen until the scenario takes its next step or the clock moves.
  virtual void OnRest(const World& /*world*/) {}
  virtual void OnNotice(const World& /*world*/, const Notice& /*notice*/) {}
  virtual void OnTrace(const World& /*world*/, const TraceEvent& /*traced*/) {}
};

// Lets one thing happen. Returns false, having changed nothing, once the run is over.
bool Advance(World& world, Chooser& chooser, Observer& observer);

}  // namespace pgsim::sim
