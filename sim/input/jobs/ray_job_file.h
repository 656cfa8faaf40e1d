// The job in a RayJob's entrypoint.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"

namespace pgsim::sim {

// Empty if the documents hold no RayJob or RayCronJob.
absl::StatusOr<std::optional<JobFile>> ReadRayJobFile(const std::string& file,
                                                      const std::vector<Value>& documents,
                                                      const JobSurroundings& around);

}  // namespace pgsim::sim
