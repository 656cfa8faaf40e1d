#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

inline constexpr const char* kJobSource = "--job";

// `verl nnodes=4 a.b=2` as a step. A value is JSON if it parses as such, and otherwise text; a single word
// may also be a whole step in JSON.
absl::StatusOr<Value> ParseJobWords(const std::vector<std::string>& words);

}  // namespace pgsim::sim
