#pragma once

#include <span>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/amount.h"
#include "sim/ray/cluster/ids.h"

namespace pgsim::sim {

// An amount of one resource: from one device, or from the node's pool.
struct Share {
  ResourceId resource = kNone;
  int32_t device = kNone;
  Amount amount = 0;
};

using Shares = absl::InlinedVector<Share, 2>;

// Ray's choice of devices, given what is free on each: the lowest untouched ones for the whole part, then
// the tightest fit for the fraction, which never spans devices. Appends to `picked`, with `device` a
// position in `free`. Returns false if the devices cannot hold the amount.
bool PickDevices(ResourceId resource, Amount amount, std::span<const Amount> free, Shares& picked);

}  // namespace pgsim::sim
