#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace pgsim::sim {

// A number with an optional unit, as Kubernetes or a person writes it: `4`, `500m`, `16Gi`, `40 GiB`.
absl::StatusOr<double> ParseQuantity(const std::string& text);

}  // namespace pgsim::sim
