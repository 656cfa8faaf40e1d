// Whether a program ends each thing only after that thing has had its turn.
#pragma once

#include <vector>

#include "sim/check/proof/progress.h"

namespace pgsim::sim {

// Sets `Life::first_pause`.
void MarkFirstPauses(Outline& outline);
// What never waits at rest has started by the next pause, even if no step waits for it. Adds those pauses.
void AddPauses(Outline& outline, const ProgressBounds& at_rest);

// Whether nothing is killed, removed or left by its job while it waits or has steps to take, and nothing is
// waited for after that.
bool IsOrderly(const Outline& outline);

// For each thing, whether a lost node may take some of it.
std::vector<bool> ExposedThings(const Outline& outline, const Fleet& fleet);
// Whether all that goes with a lost or idle node comes back by itself.
bool OutlivesItsNodes(const Outline& outline, const Fleet& fleet, const std::vector<bool>& exposed);

}  // namespace pgsim::sim
