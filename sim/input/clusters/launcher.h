#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Whether this map is a configuration for `ray up`.
bool IsLauncherConfig(const Value& value);

absl::Status ReadLauncherConfig(const Input& config, Import& import);

}  // namespace pgsim::sim
