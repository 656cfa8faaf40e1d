// The policies by name.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

inline constexpr const char* kRayPolicy = "ray";

std::vector<std::string> PolicyNames();

// The error suggests a name, and lists them all.
absl::Status CheckPolicyName(const std::string& name);

// For clusters of this topology, whose filters must be matched. It keeps no reference to its arguments.
absl::StatusOr<std::shared_ptr<const Policy>> MakePolicy(const std::string& name, const Topology& topology,
                                                         const Mix& mix);

}  // namespace pgsim::sim
