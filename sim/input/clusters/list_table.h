#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// Whether this is what `ray list` prints without `--format`.
bool IsListTable(const std::string& text);

// Its rows, in the shape that `--format json` gives them.
absl::StatusOr<Value> ParseListTable(const std::string& file, const std::string& text);

}  // namespace pgsim::sim
