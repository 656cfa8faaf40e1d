// The five policies that Weng et al. ("Beware of Fragmentation", USENIX ATC 2023) compare FGD with. Scores
// are whole numbers, as in their Kubernetes plug-ins; the ties that this makes are part of each policy.
#pragma once

#include <memory>

#include "sim/lab/policies/scorer.h"

namespace pgsim::sim {

std::unique_ptr<Scorer> MakeRandom(const Topology& topology, const Mix& mix);
// The smallest product of what is asked and what is free.
std::unique_ptr<Scorer> MakeDotProduct(const Topology& topology, const Mix& mix);
// Keeps bundles of one GPU class together.
std::unique_ptr<Scorer> MakeGpuClustering(const Topology& topology, const Mix& mix);
// GPUs in use first, then nodes in use, then idle nodes.
std::unique_ptr<Scorer> MakeGpuPacking(const Topology& topology, const Mix& mix);
// The node with the least left over.
std::unique_ptr<Scorer> MakeBestFit(const Topology& topology, const Mix& mix);

}  // namespace pgsim::sim
