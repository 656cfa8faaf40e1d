#pragma once

#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

// What every part of the engine works with during one event.
struct Context {
  const Program& program;
  World& world;
  Chooser& chooser;
  Observer& observer;

  void Report(TraceKind kind, int32_t subject = kNone, int32_t detail = kNone) const {
    observer.OnTrace(world, {kind, subject, detail});
  }
};

}  // namespace pgsim::sim
