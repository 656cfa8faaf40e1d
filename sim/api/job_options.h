// What `--job` and a job file add to the reading of a scenario.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/output/settings_report.h"

namespace pgsim::sim {

struct JobOrigins {
  std::vector<UsedSettings> settings;
  std::string variables;  // `NAME=VALUE ` for each that changed a setting, as a shell takes them.
  std::vector<std::string> notes;
};

struct JobReading {
  ReadOptions read;
  JobOrigins origins;
};

// Adds each `--job`.
absl::Status AddJobOptions(const Options& options, JobReading& reading);

// One reading for each stage of a job file; none if it is no job file.
absl::StatusOr<std::vector<JobReading>> ReadingsOfJobFile(const ClusterFile& file, const Options& options,
                                                          const JobReading& common);

// Call it once all jobs are there.
void SettleJobs(JobReading& reading);

}  // namespace pgsim::sim
