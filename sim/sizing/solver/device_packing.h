#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// How many of each size of piece each device takes, at [device * number of sizes + size].
using DeviceTable = std::vector<int64_t>;

// Packs pieces, ordered by descending size, into one node's devices, ordered by descending free amount.
// Exact: nullopt means that there is no way, unless `effort` has run out.
std::optional<DeviceTable> PackDevices(std::span<const Pieces> pieces, std::span<const int64_t> free,
                                       Effort& effort);

}  // namespace pgsim::fit
