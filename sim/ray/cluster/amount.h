#pragma once

#include <cstdint>

#include "absl/numeric/int128.h"

namespace pgsim::sim {

// A count of 1/10000ths, as in Ray.
using Amount = int64_t;
// For sums over many nodes or bundles, where memory overflows 64 bits.
using AmountSum = absl::int128;

inline constexpr Amount kUnit = 10'000;

constexpr double ToDouble(Amount amount) { return static_cast<double>(amount) / kUnit; }

// Ray multiplies in doubles and truncates, so 0.57 becomes 5699. It does so again when the amount has
// travelled to another process as a double, which costs a few amounts one more unit.
constexpr Amount ToAmount(double quantity) {
  const auto whole = static_cast<Amount>(quantity);
  if (static_cast<double>(whole) == quantity) return whole * kUnit;
  return static_cast<Amount>(ToDouble(static_cast<Amount>(quantity * kUnit)) * kUnit);
}

// Stops at the largest amount, which no node has.
constexpr Amount SaturatingAdd(Amount a, Amount b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }

}  // namespace pgsim::sim
