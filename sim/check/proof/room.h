// Bounds on the room for a request that hold wherever the others were placed.
#pragma once

#include <span>
#include <vector>

#include "sim/ray/cluster/topology.h"

namespace pgsim::sim {

// At most so many holders of these amounts.
struct Holding {
  Demand demand;
  int64_t count = 0;
};

// Equal nodes, or equal bundles.
struct Bins {
  const Demand* totals = nullptr;
  int64_t count = 0;
};

bool ShareAResource(const Demand& a, const Demand& b);

// How often the demand goes into the totals, as schedulers see them: one number for each resource.
int64_t PlacesIn(const Demand& totals, const Demand& demand);
// The same, device by device, which is what a node really hands out.
int64_t TruePlacesIn(const ResourceTable& resources, const Demand& totals, const Demand& demand);

// The most places that the holders can spoil, each wherever it likes.
int64_t MostSpoiled(const Demand& demand, std::span<const Holding> holdings);
// Whether every node runs out of `scarce` no later than of `ample`: all that take some of the former take the
// latter in no greater proportion than the node has it, once the other holders have had their fill.
bool Outlasts(const Need& ample, const Need& scarce, std::span<const Bins> nodes,
              std::span<const Holding> holdings);
// The fewest places that the nodes have left. With `one_each`, a node counts for one place at most.
int64_t FewestPlacesLeft(std::span<const Bins> nodes, const Demand& demand, bool one_each,
                         std::span<const Holding> holdings);

// Whether one of the bins could look as if it had room for some of the pieces, and its devices refuse them.
bool DevicesMayRefuse(const ResourceTable& resources, std::span<const Bins> bins,
                      std::span<const Holding> pieces, std::span<const Holding> holdings);
// Whether what several bundles have left could add up to the demand, while none of them has it.
bool BundlesMayRefuse(std::span<const Bins> bundles, const Demand& demand, std::span<const Holding> holdings);

}  // namespace pgsim::sim
