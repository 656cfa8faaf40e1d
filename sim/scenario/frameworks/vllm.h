// vLLM's Ray executor, for the frameworks that run it in a group of their own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

struct Parallelism {
  int tensor = 1;
  int pipeline = 1;

  int workers() const { return tensor * pipeline; }
};

FieldTable ParallelismFields();
Parallelism ReadParallelism(const Fields& settings);
std::vector<std::string> UnmodelledVllmSettings();

struct VllmExecutor {
  Parallelism parallelism;
  std::string prefix;                 // Of the parts `pg`, `worker` and `rank`.
  std::optional<std::string> engine;  // The part that runs the engine; unset, the driver does.
  bool is_main = true;                // Whether its ranks are the job's.
  double gpus_per_worker = 1;
};

// Adds the workers, their ranks and the invariant. Returns what vLLM raises at these bundles, if anything.
std::optional<Rejection> AddVllmWorkers(const Recipe& recipe, const VllmExecutor& executor,
                                        const std::vector<BundleSpec>& bundles, std::vector<Step>& steps);

}  // namespace pgsim::sim
