#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/sizing/size.h"

namespace pgsim::sim {

struct Offer {
  int least = 0;
  int most = 0;
  double price = 0;
  Quantities resources;
};

// Whether a cluster of these counts works; empty if that could not be decided.
using ClusterTest = std::function<absl::StatusOr<std::optional<bool>>(const std::vector<int>& counts)>;

// The cheapest counts that pass the test, which must need at least `totals`. A larger cluster may fail where
// a smaller one passes, so bisection only finds a first answer; the proof tries all that is cheaper.
absl::StatusOr<SizedCluster> FindCheapest(const std::vector<Offer>& offers, const Quantities& totals,
                                          int64_t budget, const ClusterTest& test);

}  // namespace pgsim::sim
