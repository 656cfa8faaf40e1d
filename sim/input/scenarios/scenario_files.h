// From files and folders to the documents that are scenarios.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/value.h"

namespace pgsim::sim {

// The documents in a file's bytes, one for each scenario and matrix case. A bad one leaves the rest whole.
std::vector<absl::StatusOr<Value>> ReadDocuments(const std::string& file, std::string bytes);

// Whether a JSON or YAML file is meant as a scenario, however faulty, and not for another program.
absl::StatusOr<bool> HoldsScenario(const std::string& file);

struct ScenarioFiles {
  std::vector<std::string> files;
  std::string note;  // Names the files that were left out, if any.
};

// The path itself, or a folder's files. YAML serves many programs, so only that which holds a scenario is
// taken. A saved `*.schema.json` is left out too.
absl::StatusOr<ScenarioFiles> ListScenarioFiles(const std::string& path);

}  // namespace pgsim::sim
