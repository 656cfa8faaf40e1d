// The jobs that a shell script or a command line starts.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

// `setting` says where it runs.
absl::StatusOr<JobFile> ReadLaunchScript(const std::string& text, ScriptSetting setting,
                                         const JobSurroundings& around);

// As if it ran here, with pgsim's own environment.
absl::StatusOr<JobFile> ReadLocalScript(const std::string& text, ScriptSetting setting,
                                        const JobSurroundings& around);

}  // namespace pgsim::sim
