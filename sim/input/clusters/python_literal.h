#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// Dicts, lists, strings, numbers, True, False and None, as `print` and `pprint` write them.
absl::StatusOr<Value> ParsePythonLiteral(const std::string& file, std::string_view text);

}  // namespace pgsim::sim
