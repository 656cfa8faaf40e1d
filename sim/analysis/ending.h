// Whether the state that a run ends in is a failure.
#pragma once

#include <vector>

#include "sim/engine/world.h"

namespace pgsim::sim {

// Something that ended badly and that no expectation excuses. Exactly one of the ids is set.
struct LooseEnd {
  GroupId group = kNone;
  WorkId work = kNone;
  ScriptId script = kNone;  // It waits for ever.
};

std::vector<LooseEnd> FindLooseEnds(const World& world);

// Whether a group, a piece of work or a script is still waiting for something.
bool HasWaiters(const World& world);
bool IsWaiting(const Group& group);

}  // namespace pgsim::sim
