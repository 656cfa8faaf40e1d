// Sizes beyond which input is refused. All are far above real use; docs/limits.md lists them.
#pragma once

#include <cstdint>

namespace pgsim::sim {

inline constexpr int64_t kMaxFileBytes = int64_t{64} << 20;
inline constexpr int kMaxNesting = 200;
// What a YAML file's anchors and aliases copy, as it lies in memory.
inline constexpr int64_t kMaxAliasBytes = int64_t{64} << 20;
// Each alias raises that a little, since Python writes `[bundle] * n` as n aliases.
inline constexpr int64_t kBytesPerAlias = 1024;
inline constexpr int64_t kMaxCreditedAliases = 1'000'000;
// Of anything that a `count` repeats.
inline constexpr int kMaxNameBytes = 1024;
inline constexpr int64_t kMaxNodes = 1'000'000;
inline constexpr int64_t kMaxDevicesPerNode = 4096;
inline constexpr int64_t kMaxDevices = 32'000'000;
inline constexpr int64_t kMaxBundles = 4'000'000;
inline constexpr int64_t kMaxWork = 4'000'000;
// Steps, counted once for each copy of the job or parent that runs them.
inline constexpr int64_t kMaxSteps = 4'000'000;
// Of those, the ones that frameworks spell out while the file is read.
inline constexpr int64_t kMaxGeneratedSteps = 250'000;
// With every `count` spelled out: one for each amount, each reference and each 16 bytes of a name.
inline constexpr int64_t kMaxParts = 100'000'000;
inline constexpr int64_t kMaxMatrixCases = 10'000;
// Over all cases of all matrices in a file. Each 128 bytes of text count as one more value.
inline constexpr int64_t kMaxMatrixValues = 10'000'000;
// Ray's own limit on a node's total.
inline constexpr double kMaxQuantity = 1e14;
// For one duration, about 31 years.
inline constexpr double kMaxSeconds = 1e9;
// For the clock, which counts microseconds in 64 bits.
inline constexpr double kMaxClockSeconds = 1e12;

}  // namespace pgsim::sim
