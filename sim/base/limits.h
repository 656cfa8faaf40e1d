// Sizes beyond which input is refused. All are far above real use.
#pragma once

#include <cstdint>

namespace pgsim::sim {

inline constexpr int64_t kMaxFileBytes = int64_t{64} << 20;
inline constexpr int kMaxNesting = 200;
inline constexpr int64_t kMaxNodes = 1'000'000;
inline constexpr int64_t kMaxDevicesPerNode = 4096;
inline constexpr int64_t kMaxDevices = 32'000'000;
inline constexpr int64_t kMaxBundles = 4'000'000;
inline constexpr int64_t kMaxWork = 4'000'000;
// Steps, counted once for each copy of the job or parent that runs them.
inline constexpr int64_t kMaxSteps = 1'000'000;
inline constexpr int64_t kMaxMatrixCases = 10'000;
// Ray's own limit on a node's total.
inline constexpr double kMaxQuantity = 1e14;
// For one duration, about 31 years.
inline constexpr double kMaxSeconds = 1e9;

}  // namespace pgsim::sim
