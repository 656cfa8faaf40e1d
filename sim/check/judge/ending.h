// Whether the state that a run ends in is a failure.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Something that ended badly. Exactly one of the ids is set.
struct LooseEnd {
  GroupId group = kNone;
  WorkId work = kNone;
  ScriptId script = kNone;  // It waits for ever.
};

// Those that no expectation excuses.
std::vector<LooseEnd> FindLooseEnds(const World& world);
// The excused ones too.
std::vector<LooseEnd> FindBadEnds(const World& world);
// The step that made it, or in which it waits.
const Step& StepOf(const World& world, const LooseEnd& end);

// Whether it was withdrawn, or its maker ended, while it waited for room. A scenario with expectations of
// its own has said what it is about, and may withdraw what it made.
bool WasLeftWaiting(const World& world, const Party& party);

// Whether a group, a piece of work or a script is still waiting for something.
bool HasWaiters(const World& world);

}  // namespace pgsim::sim
