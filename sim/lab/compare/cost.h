// What the first policy of a comparison loses against the best of the others.
#pragma once

#include <vector>

#include "sim/lab/compare/comparison.h"

namespace pgsim::sim {

enum class Contrast : uint8_t {
  kWorse,
  kBetter,
  kWithinSpread,  // The means differ by no more than chance might make them.
};

struct Difference {
  Figure figure = nullptr;
  double own = 0;
  double rival = 0;
  Contrast contrast = Contrast::kWithinSpread;  // Of the first policy.
};

struct Cost {
  // Null if no policy is clearly better, and none seems so either.
  const PolicyRuns* rival = nullptr;
  bool is_clear = false;
  std::vector<Difference> differences;  // Equal figures are left out.
};

// Policies are ranked by groups placed, then by mean wait, stranded GPUs and nodes spanned.
Cost CostOf(const PolicyComparison& comparison);

}  // namespace pgsim::sim
