// What `--job` takes.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/jobs/job.h"

namespace pgsim::sim {

inline constexpr const char* kJobSource = "--job";

// The first word is an op, a whole step in JSON, a job file or a command line. The others are settings such
// as `nnodes=4`, whose value is JSON if it parses as such, and otherwise text. The result has one stage.
absl::StatusOr<JobFile> ParseJobWords(std::vector<std::string> words, const JobSurroundings& around);

// Names the jobs that have no name after their ops, so that no two are alike.
void NameJobs(std::vector<Job>& jobs);

}  // namespace pgsim::sim
