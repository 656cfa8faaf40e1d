// The flags of `ray start` that shape a node.
#pragma once

#include <set>
#include <string>

#include "sim/input/clusters/group_builder.h"

namespace pgsim::sim {

// Offers the entries of `--resources`, given as the JSON that reaches Ray and found at `source`.
void OfferResourcesJson(const std::string& json, const Input& source, GroupBuilder& builder);

// `flag` is without its dashes.
void RefuseUnknownStartFlag(const std::string& flag, const SourceLocation& location, Import& import);

// Offers what `ray start` in a shell script states. What only the shell can work out is left open, but for
// CPU, memory and GPU, which are returned.
std::set<std::string> OfferStartFlags(const std::string& script, const Input& source, GroupBuilder& builder);

}  // namespace pgsim::sim
