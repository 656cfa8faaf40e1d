// An invented workload of gangs, for trying policies with no trace at hand.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/lab/compare/trace.h"

namespace pgsim::sim {

inline constexpr double kDefaultGeneratedLoad = 80;

// 32 nodes of 8 GPUs.
std::vector<NodeSpec> ExampleNodes();

struct TraceRecipe {
  int groups = 0;
  double load = kDefaultGeneratedLoad;  // As OfferedLoad gives it, before times are rounded to seconds.
  uint64_t seed = 1;
};

// Each group is sized to fit the empty nodes.
absl::StatusOr<Trace> GenerateTrace(const std::vector<NodeSpec>& nodes, const TraceRecipe& recipe);

}  // namespace pgsim::sim
