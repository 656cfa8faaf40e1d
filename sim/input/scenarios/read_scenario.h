#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"
#include "sim/input/clusters/cluster_file.h"
#include "sim/input/jobs/job.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// What the command line adds to every scenario.
struct ReadOptions {
  Bugs bugs;
  std::optional<std::string> ray;  // It takes the place of the release that a file names.
  ImportOptions import;
  std::optional<ImportedCluster> cluster;  // It takes the place of the scenario's own.
  std::vector<Job> jobs;                   // Further steps, after the scenario's.
  bool is_train_v2_off = false;            // As the head's environment says, once that is known.
  std::shared_ptr<const Scenario> draft;   // See Surroundings.
  // Imports `cluster` again, for a scenario with overrides of its own.
  std::function<absl::StatusOr<ImportedCluster>(const ImportOptions&)> import_cluster;
};

absl::StatusOr<Scenario> ReadScenario(const std::string& file, const Value& document,
                                      const ReadOptions& options);

}  // namespace pgsim::sim
