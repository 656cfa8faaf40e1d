#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// Whether this map looks like values for KubeRay's `ray-cluster` chart, which have no `kind` to go by.
bool IsHelmValues(const Value& value);

absl::Status ReadHelmValues(const Input& values, Import& import);

}  // namespace pgsim::sim
