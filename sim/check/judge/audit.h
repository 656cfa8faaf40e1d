// Checks the engine's books from scratch. It shares no code with the policies or the ledger.
#pragma once

#include "absl/status/status.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Conservation, device capacity, labels and the strict strategies. An error is a bug in pgsim.
absl::Status Audit(const World& world);

}  // namespace pgsim::sim
