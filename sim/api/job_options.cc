#include "sim/api/job_options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/input/jobs/job_file.h"
#include "sim/input/jobs/job_words.h"
#include "sim/output/layout.h"

namespace pgsim::sim {
namespace {

JobSurroundings SurroundingsOf(const Options& options, const ReadOptions& read) {
  const auto has_npus = [](const NodeGroup& group) {
    return group.resources.contains("NPU") && group.resources.at("NPU") > 0;
  };
  return {options.arguments, read.cluster && std::ranges::any_of(read.cluster->groups, has_npus),
          options.cluster_name};
}

// All but its jobs.
void AddFacts(const JobFile& file, JobReading& reading) {
  JobOrigins& origins = reading.origins;
  origins.notes.insert(origins.notes.end(), file.notes.begin(), file.notes.end());
  for (const auto& [name, value] : file.variables)
    absl::StrAppend(&origins.variables, name, "=", ShellQuoted(value), " ");
  if (!file.entrypoint) return;
  std::optional<ImportedCluster>& cluster = reading.read.cluster;
  if (!cluster) cluster.emplace();
  cluster->entrypoint = file.entrypoint;
}

}  // namespace

absl::Status AddJobOptions(const Options& options, JobReading& reading) {
  std::vector<std::vector<std::string>> all = options.jobs;
  all.insert(all.begin(), options.job);
  JobSurroundings around = SurroundingsOf(options, reading.read);
  around.arguments.clear();
  for (const std::vector<std::string>& words : all) {
    if (words.empty()) continue;
    PGSIM_ASSIGN_OR_RETURN(const JobFile file, ParseJobWords(words, around));
    if (file.entrypoint && all.size() > (options.job.empty() ? 2 : 1))
      return file.entrypoint->location.Error(
          "an entrypoint that holds resources is not modelled beside other jobs");
    AddFacts(file, reading);
    reading.read.jobs.insert(reading.read.jobs.end(), file.stages.front().begin(), file.stages.front().end());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<JobReading>> ReadingsOfJobFile(const ClusterFile& file, const Options& options,
                                                          const JobReading& common) {
  PGSIM_ASSIGN_OR_RETURN(std::optional<JobFile> jobs,
                         ReadJobFile(file.name, file.bytes, SurroundingsOf(options, common.read)));
  if (!jobs) return std::vector<JobReading>();
  JobReading reading = common;
  if (jobs->has_cluster && common.read.cluster && !common.read.cluster->groups.empty()) {
    reading.origins.notes.push_back(file.name +
                                    ": the cluster that was given takes the place of this file's own");
  } else if (jobs->has_cluster) {
    PGSIM_ASSIGN_OR_RETURN(reading.read.cluster, ImportCluster({file}, common.read.import));
    // A script may look at the devices that it finds.
    const JobSurroundings around = SurroundingsOf(options, reading.read);
    if (around.has_npus) {
      PGSIM_ASSIGN_OR_RETURN(jobs, ReadJobFile(file.name, file.bytes, around));
    }
  }
  const JobFile found = std::move(jobs).value_or(JobFile());
  AddFacts(found, reading);
  std::vector<JobReading> readings;
  for (const Stage& stage : found.stages) {
    std::vector<Job>& all = readings.emplace_back(reading).read.jobs;
    all.insert(all.begin(), stage.begin(), stage.end());
  }
  return readings;
}

void SettleJobs(JobReading& reading) {
  NameJobs(reading.read.jobs);
  for (const Job& job : reading.read.jobs) {
    if (job.used) reading.origins.settings.push_back({job.step.Find("name")->text, job.file, *job.used});
  }
}

}  // namespace pgsim::sim
