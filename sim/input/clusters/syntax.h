#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"
#include "sim/input/clusters/cluster_file.h"

namespace pgsim::sim {

// The documents in a file of JSON or YAML. With the extension of neither, it may also hold a Python literal
// or one of `ray list`'s tables.
absl::StatusOr<std::vector<Value>> ParseAnySyntax(const ClusterFile& file, std::vector<ImportNote>& notes);

}  // namespace pgsim::sim
