// What tools/fuzz drives, and what replays its findings. Each takes any bytes, and throws if pgsim breaks a
// promise about them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "sim/base/value.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// As a scenario in JSON, and as the words of `--job`.
void FuzzJson(const std::string& bytes);
// As a scenario in YAML, and as a cluster file of any kind.
void FuzzYaml(const std::string& bytes);
// As a launch script, and as one for Slurm.
void FuzzShell(const std::string& bytes);
// As a table of instance types, of nodes and of tasks.
void FuzzCsv(const std::string& bytes);
// As a scenario, through each question of the public API.
void FuzzEngine(const std::string& bytes);

// Another scenario, made by changing the tree of `first` and grafting from `second`. Most changes to bytes
// would never get past the reader. Empty if either is not JSON.
std::string MutateScenario(const std::string& first, const std::string& second, uint32_t seed);

void Require(bool holds, const std::string& promise);
// Whether it is ok. If not, it must be bad input in that file.
bool IsAccepted(const absl::Status& status, const std::string& file);

// Empty for a bad scenario, for one that would read other files, and for one too large to try quickly.
std::optional<Scenario> ReadSmallScenario(const std::string& file, const Value& document);

}  // namespace pgsim::sim
