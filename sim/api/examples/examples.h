// The files of scenarios/, compiled in.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pgsim::sim {

// A line for each example, with its name and what it shows.
std::string ExampleList();

// The file, byte for byte. Its folders and its extension may be left out of `name`.
absl::StatusOr<std::string_view> ExampleText(const std::string& name);

}  // namespace pgsim::sim
