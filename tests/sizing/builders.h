// Short ways to write a problem in a test.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

inline ResourceAmount Cpu(double count) { return {0, std::llround(count * kUnit)}; }
inline ResourceAmount Gpu(double count) { return {1, std::llround(count * kUnit)}; }
inline ResourceAmount Bytes(int64_t count) { return {2, count * kUnit}; }

inline Problem Cluster(int nodes, const std::vector<ResourceAmount>& free) {
  return {.resources = {ResourceKind::kPooled, ResourceKind::kPerDevice, ResourceKind::kPooled},
          .nodes = std::vector(nodes, Node{free})};
}

inline void AddGroup(Problem& problem, Rule rule, int bundles, const std::vector<ResourceAmount>& amounts,
                     int node_set = kAnyNode) {
  problem.bundles.insert(problem.bundles.end(), bundles,
                         {static_cast<int>(problem.groups.size()), amounts, node_set});
  problem.groups.push_back(rule);
}

}  // namespace pgsim::fit
