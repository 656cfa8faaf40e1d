// Which holders to remove, so that what waits gets all the room that it needs.
#pragma once

#include <span>

#include "sim/explain/diagnosis.h"

namespace pgsim::sim {

// For each diagnosis that only holders cause. If one is about `end`, the last state of a scenario's run, then
// what its job goes on to ask for must find room too.
void NameWhatToRemove(std::span<Diagnosis> diagnoses, const World* end);

}  // namespace pgsim::sim
