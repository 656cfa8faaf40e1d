#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// JSON with comments and trailing commas. A repeated key is an error.
absl::StatusOr<Value> ParseJson(const std::string& file, std::string_view text, int first_line = 1);

// One value, or one for each line if the file is named `.jsonl` or plainly is JSON Lines.
std::vector<absl::StatusOr<Value>> ParseJsonDocuments(const std::string& file, std::string_view text);

}  // namespace pgsim::sim
