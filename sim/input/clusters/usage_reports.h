// What people paste when something is pending. Both become rows like those of a snapshot's nodes.
#pragma once

#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

bool IsRayStatus(const std::string& text);
// The nodes of `ray status -v`, in a map under kStatusKey.
absl::StatusOr<Value> ParseRayStatus(const std::string& file, const std::string& text);
inline constexpr const char* kStatusKey = "ray status";

// Blanks the message in which vLLM prints its map of free resources, so that positions stay true.
void BlankAroundFreeMap(std::string& text);
// Whether this is what `available_resources_per_node()` returns.
bool IsFreeMap(const Value& value);

absl::Status ReadRayStatus(const Input& rows, Import& import);
absl::Status ReadFreeMap(const Input& map, Import& import);

}  // namespace pgsim::sim
