#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/document/value.h"

namespace pgsim::sim {

bool HasYamlName(const std::string& file);

// The documents in JSON, JSON Lines or YAML, as the file's name or else its text tells. There is at least
// one, and a bad one leaves the rest whole.
std::vector<absl::StatusOr<Value>> ParseDocuments(const std::string& file, std::string_view text);

}  // namespace pgsim::sim
