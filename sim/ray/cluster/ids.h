#pragma once

#include <cstdint>

namespace pgsim::sim {

// Names are interned at the edge; inside, everything is an index.
using ResourceId = int32_t;
using NodeId = int32_t;
using TypeId = int32_t;
using FilterId = int32_t;
using GroupId = int32_t;
using WorkId = int32_t;

inline constexpr int32_t kNone = -1;
inline constexpr NodeId kHead = 0;

// Simulated time in microseconds.
using Time = int64_t;
inline constexpr Time kSecond = 1'000'000;
inline constexpr Time kNever = INT64_MAX;

}  // namespace pgsim::sim
