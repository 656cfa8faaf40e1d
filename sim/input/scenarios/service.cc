#include "sim/input/scenarios/service.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/input/clusters/ray_environment.h"
#include "sim/input/jobs/serve_file.h"
#include "sim/input/scenarios/imported.h"
#include "sim/input/scenarios/read_step.h"

namespace pgsim::sim {
namespace {

absl::Status StartService(const RayService& service, const ReadOptions& options, Scenario& scenario) {
  PGSIM_ASSIGN_OR_RETURN(JobFile file, ReadRayService(service));
  Value& written = file.stages.front().front().step;
  EntryOf(written, "name") = TextValue("service");
  Reading reading{service.file};
  Step step = ReadStep(Input(written, reading), options);
  step.generated = true;
  scenario.steps.insert(scenario.steps.begin(), std::move(step));
  scenario.notes.insert(scenario.notes.end(), file.notes.begin(), file.notes.end());
  return reading.status;
}

}  // namespace

absl::Status RefuseOtherServeScheduling(const Scenario& scenario) {
  absl::Status status;
  for (const char* name : kServeSchedulingVariables) {
    // Serve's controller runs on the head.
    if (scenario.nodes.empty() || !scenario.nodes.front().environment.contains(name) ||
        !IsSwitchedOn({scenario.nodes.front().environment.at(name)}))
      continue;
    ForEachStep(scenario.steps, [&](const Step& step) {
      const auto* framework = std::get_if<FrameworkStep>(&step.action);
      if (framework == nullptr || framework->op != "serve") return;
      status = step.location.Error(
          absl::StrCat(name, " on the head changes how Serve chooses nodes, which pgsim does not model"));
    });
  }
  return status;
}

absl::Status UseClusterWithService(ImportedCluster cluster, const ReadOptions& options, Scenario& scenario) {
  const std::optional<RayService> service = std::exchange(cluster.service, std::nullopt);
  UseCluster(cluster, scenario);
  if (!service) return absl::OkStatus();
  // Deploying a config deletes the applications that it does not have.
  const auto config = std::ranges::find_if(
      options.jobs, [](const Job& job) { return job.used && job.step.Find("deployments") != nullptr; });
  if (config != options.jobs.end()) {
    if (config->file != service->file)
      scenario.notes.push_back(
          absl::StrCat(config->file, ": this takes the place of the applications in ", service->file));
    return absl::OkStatus();
  }
  absl::Status status = StartService(*service, options, scenario);
  if (status.ok()) return status;
  return absl::InvalidArgumentError(MessageOf(status) +
                                    "; for a verdict without the service, give --set ignore=serveConfigV2");
}

}  // namespace pgsim::sim
