#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

enum class Syntax : uint8_t { kJson, kYaml, kUnnamed };

// By the extension.
Syntax SyntaxOf(const std::string& file);

// The documents in JSON, JSON Lines or YAML, as the file's extension or else its text tells. JSON counts
// as YAML, even with comments. There is at least one document, and a bad one leaves the rest whole.
std::vector<absl::StatusOr<Value>> ParseDocuments(const std::string& file, std::string_view text);

}  // namespace pgsim::sim
