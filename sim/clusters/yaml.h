#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/document/value.h"

namespace pgsim::sim {

enum class RepeatedKeys : uint8_t {
  kRefuse,
  // Both entries stay in the map, for a caller that minds only the keys it reads.
  kKeep,
};

// The documents of a YAML stream, without the empty ones, with aliases and merge keys expanded. Only `true`
// and `false`, in any of YAML's three spellings, are flags: `yes` and `on` stay text. So do `${NAME}` and
// `{{ name }}`, even where YAML would take their braces for a map.
absl::StatusOr<std::vector<Value>> ParseYamlDocuments(const std::string& file, std::string_view text,
                                                      RepeatedKeys repeated = RepeatedKeys::kRefuse);

}  // namespace pgsim::sim
