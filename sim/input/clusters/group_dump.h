#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Whether this is an entry of `ray list placement-groups` or of `ray.util.placement_group_table()`.
bool IsPlacementGroupRow(const Value& value);

// A constraint on `ray.io/node-id`, with the names of the nodes in place of their ids.
std::string WithNodeNames(const std::string& constraint, const std::map<std::string, std::string>& names);

// Each dump is a row, or a list or a map of rows. Rows of one group complete each other, since one kind of
// dump lacks the strategy and the other the selectors. The nodes must have been read already.
absl::Status ReadPlacementGroupDumps(const std::vector<Input>& dumps, Import& import);

}  // namespace pgsim::sim
