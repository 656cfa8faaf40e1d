// What a script's `#SBATCH` lines ask of Slurm, and what Slurm then tells the script.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

// By their long names, without dashes. Only those that size a job.
using SlurmOptions = std::map<std::string, ScriptWord>;

// For `sbatch` and `srun`.
void AddSlurmOptions(std::span<const ScriptWord> words, SlurmOptions& options);
// Empty if it is not given.
absl::StatusOr<std::optional<int>> SlurmCount(const SlurmOptions& options, const std::string& name);
// The GPUs on each node that an `srun` on so many nodes asks for, with one task on each. Empty if it does not
// say.
absl::StatusOr<std::optional<int>> GpusOfStep(std::span<const ScriptWord> words, int nodes);

struct SlurmAllocation {
  int nodes = 1;
  std::optional<int> gpus;  // On each node.
  std::optional<int> cpus;  // Likewise; the machine may have more.
  std::string gpu_model;
  std::map<std::string, std::string> variables;
  SourceLocation location;

  // Gives a script Slurm's variables, and the answer of `scontrol show hostnames`.
  void Describe(ScriptSetting& setting) const;
};

// Empty if the script has no such line.
absl::StatusOr<std::optional<SlurmAllocation>> ReadSlurmAllocation(const std::string& file,
                                                                   const std::string& text);

}  // namespace pgsim::sim
