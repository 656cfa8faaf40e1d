#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// Whether this is what `pgsim import` prints without `--format`.
bool IsOwnText(const std::string& text);

// Each cluster in it, in the shape that `--format json` gives.
absl::StatusOr<std::vector<Value>> ParseOwnText(const std::string& file, const std::string& text);

}  // namespace pgsim::sim
