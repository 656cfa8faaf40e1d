#pragma once

#include <cstdint>

namespace pgsim::fit {

// The standard distributions differ between libraries, and answers must not.
class Random {
 public:
  // Below 2^31.
  uint64_t Next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return state_ >> 33;
  }

  // From 0 to below 1.
  double Fraction() { return static_cast<double>(Next()) / (uint64_t{1} << 31); }

 private:
  uint64_t state_ = 1;
};

}  // namespace pgsim::fit
