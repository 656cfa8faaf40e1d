// Which expectations a fix must keep: all that the user wrote, except those that only record the hang.
#pragma once

#include <set>
#include <vector>

#include "sim/explain/edits.h"

namespace pgsim::sim {

// The claims that describe what is stuck in this run, and so cannot hold once it is cured.
std::set<const ClaimSpec*> ClaimsThatRecordAHang(const World& end);

// The claims about what these steps make.
std::set<const ClaimSpec*> ClaimsAbout(const Program& program, const std::set<const Step*>& steps);

void DropClaims(const Program& program, const std::set<const ClaimSpec*>& claims, Draft& draft);

}  // namespace pgsim::sim
