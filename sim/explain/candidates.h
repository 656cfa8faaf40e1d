#pragma once

#include <vector>

#include "sim/explain/edits.h"

namespace pgsim::sim {

// The edits that need no more hardware, the cheapest first. `end` is the last state of the run.
std::vector<Edit> EditsOfTheJob(const World& end, const Diagnosis& diagnosis);
std::vector<Edit> EditsOfTheCluster(const World& end, const Diagnosis& diagnosis);

}  // namespace pgsim::sim
