#pragma once

#include <memory>

#include "sim/lab/policies/scorer.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

// Places bundles in Ray's order, largest first, each on the node with the best score among those that the
// strategy allows. SPREAD takes a node twice only if it must. PACK takes a node that holds the most of the
// remaining bundles, and STRICT_PACK one that holds them all; the sum of their scores picks among those.
std::shared_ptr<const Policy> MakeScoringPolicy(std::unique_ptr<Scorer> scorer);

}  // namespace pgsim::sim
