#pragma once

#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// A step that names a part which only another version of a framework has, such as Train v1's trainer, can
// mean only that version. Switches to it, with a note.
void FollowNamedParts(Scenario& scenario);

}  // namespace pgsim::sim
