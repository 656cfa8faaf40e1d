// The files that hold a Serve config: its own, or a RayService.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"

namespace pgsim::sim {

// Empty if the documents, which were parsed from `text`, are neither.
absl::StatusOr<std::optional<JobFile>> ReadServeFile(const ClusterFile& text,
                                                     const std::vector<Value>& documents,
                                                     const JobSurroundings& around);

absl::StatusOr<JobFile> ReadRayService(const RayService& service);

}  // namespace pgsim::sim
