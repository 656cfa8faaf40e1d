// Sends a bundle to the node that keeps the largest share of its ways to fill up well.
//
// Ways are weighted so that, if every node were filled in a way drawn by weight, the cluster would hold the
// shapes in the proportions of the mix. A shape that is hard to place thus gets a high weight, and a node
// that suits it is kept for it. The weights are the prices of a linear program over packings, made smooth.
#pragma once

#include <memory>

#include "sim/lab/policies/scorer.h"

namespace pgsim::sim {

// Where there are no GPUs to pack, it is best fit.
std::unique_ptr<Scorer> MakeLookahead(const Topology& topology, const Mix& mix);

}  // namespace pgsim::sim
