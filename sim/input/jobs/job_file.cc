#include "sim/input/jobs/job_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "sim/base/status.h"
#include "sim/input/clusters/slurm_allocation.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/documents/yaml.h"
#include "sim/input/jobs/launch_script.h"
#include "sim/input/jobs/ray_job_file.h"
#include "sim/input/jobs/serve_file.h"

namespace pgsim::sim {
namespace {

// Scenarios can be large, and should not be parsed twice.
bool MayBeManifest(const std::string& text) {
  return std::ranges::any_of(std::array{"RayJob", "RayCronJob", "RayService", "import_path"},
                             [&](const char* word) { return absl::StrContains(text, word); });
}

absl::StatusOr<std::optional<JobFile>> ReadScriptFile(const std::string& file, const std::string& text,
                                                      const JobSurroundings& around) {
  ScriptSetting setting{.origin = {file}};
  PGSIM_ASSIGN_OR_RETURN(const std::optional<SlurmAllocation> allocation, ReadSlurmAllocation(file, text));
  if (allocation) allocation->Describe(setting);
  PGSIM_ASSIGN_OR_RETURN(JobFile jobs, ReadLocalScript(text, std::move(setting), around));
  jobs.has_cluster = allocation.has_value();
  // The nodes of a Slurm script already are what it starts.
  for (Stage& stage : jobs.stages) {
    for (Job& job : stage) {
      if (allocation) job.head.reset();
    }
  }
  // Slurm sets these, and not the user.
  std::erase_if(jobs.variables, [](const auto& entry) { return entry.first.starts_with("SLURM_"); });
  return jobs;
}

}  // namespace

absl::StatusOr<std::optional<JobFile>> ReadJobFile(const std::string& file, const std::string& bytes,
                                                   const JobSurroundings& around) {
  PGSIM_ASSIGN_OR_RETURN(const std::string text, DecodeText(file, bytes));
  if (IsShellScript(file, text)) return ReadScriptFile(file, text, around);
  if (!MayBeManifest(text)) return std::nullopt;
  const absl::StatusOr<std::vector<Value>> documents = ParseYamlDocuments(file, text);
  if (!documents.ok()) return std::nullopt;
  PGSIM_ASSIGN_OR_RETURN(std::optional<JobFile> served, ReadServeFile({file, text}, *documents, around));
  if (served) return served;
  return ReadRayJobFile(file, *documents, around);
}

}  // namespace pgsim::sim
