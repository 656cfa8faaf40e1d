// Which jobs the commands of a script start, and which of them run side by side.
#pragma once

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

bool StartsJob(const ScriptWords& words);
// Whether `JobsOnPath` needs to see the command.
bool BearsOnJobs(const ScriptWords& words);
// The word that names other code that the command runs, or null.
const ScriptWord* OtherCodeIn(const ScriptWords& words);

absl::StatusOr<JobFile> JobsOnPath(const ScriptPath& path, const JobSurroundings& around);

}  // namespace pgsim::sim
