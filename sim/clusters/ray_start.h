// The flags of `ray start` that shape a node.
#pragma once

#include <set>
#include <string>

#include "sim/clusters/group_builder.h"

namespace pgsim::sim {

// Offers the entries of `--resources`, given as the JSON that reaches Ray and found at `source`.
void OfferResourcesJson(const std::string& json, const Input& source, GroupBuilder& builder);

// Offers what the first `ray start` in a shell script states. A flag that only the shell can work out gets a
// note. Returns those of CPU, memory and GPU that are unknown for that reason.
std::set<std::string> OfferStartFlags(const std::string& script, const Input& source, GroupBuilder& builder);

}  // namespace pgsim::sim
