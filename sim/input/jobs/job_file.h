// Reads the files in which users already describe their jobs. docs/job-files.md has the rules.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"

namespace pgsim::sim {

// Recognises a file by its name and content. Empty if it is no job file, and so may be a scenario.
absl::StatusOr<std::optional<JobFile>> ReadJobFile(const std::string& file, const std::string& bytes,
                                                   const JobSurroundings& around);

}  // namespace pgsim::sim
