// Requests that no run can grant.
#pragma once

#include <optional>
#include <string>

#include "sim/check/proof/claims.h"

namespace pgsim::sim {

// Why no run can start all that the program makes and keep all that stays, as a clause.
std::optional<std::string> FindShortfall(const Outline& outline, const Fleet& fleet, IdleCluster& idle);

}  // namespace pgsim::sim
