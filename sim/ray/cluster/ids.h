#pragma once

#include <cstdint>

#include "sim/base/id.h"

namespace pgsim::sim {

// Names are interned at the edge; inside, everything is an index.
using ResourceId = Id<struct ResourceTag>;
using NodeId = Id<struct NodeTag>;
using TypeId = Id<struct TypeTag>;
using FilterId = Id<struct FilterTag>;
using GroupId = Id<struct GroupTag>;
using WorkId = Id<struct WorkTag>;
// A line of control in a driver or a worker, which waits for one thing at a time. Clients number them.
using ThreadId = Id<struct ThreadTag>;

inline constexpr NodeId kHead{0};

// Simulated time in microseconds.
using Time = int64_t;
inline constexpr Time kSecond = 1'000'000;
inline constexpr Time kNever = INT64_MAX;

}  // namespace pgsim::sim
