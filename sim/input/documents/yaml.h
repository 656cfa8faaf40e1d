// Both readers leave out empty documents, and expand aliases and merge keys. Only `true` and `false`, in any
// of YAML's three spellings, are flags: `yes` and `on` stay text. So do `${NAME}` and `{{ name }}`, even
// where YAML would take their braces for a map.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// For a file that was written for another program, of which only a part will be read. Tags are ignored, and
// both entries of a repeated key stay in the map.
absl::StatusOr<std::vector<Value>> ParseYamlDocuments(const std::string& file, std::string_view text);

// For a file that was written for pgsim. It refuses whatever YAML would read otherwise than its author meant.
// A bad document leaves the rest whole.
std::vector<absl::StatusOr<Value>> ParseOwnYaml(const std::string& file, std::string_view text);

}  // namespace pgsim::sim
