// Fragmentation gradient descent (Weng et al., "Beware of Fragmentation", USENIX ATC 2023): a bundle goes
// where it least increases the free GPU that a typical bundle could not use.
#pragma once

#include <memory>
#include <vector>

#include "sim/lab/policies/scorer.h"

namespace pgsim::sim {

struct TypicalShape {
  Amount cpu = 0;
  Amount per_gpu = 0;
  Amount gpus = 0;  // A count.
  FilterId filter = kAnyNode;
  int64_t count = 0;
};

// The most frequent shapes, memory aside, that together make up 95% of the mix.
std::vector<TypicalShape> TypicalShapes(const Mix& mix);

std::unique_ptr<Scorer> MakeFgd(const Topology& topology, const Mix& mix);

}  // namespace pgsim::sim
