// One vLLM engine's workers on Ray, for every framework that runs one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/vllm_release.h"

namespace pgsim::sim {

struct Parallelism {
  int tensor = 1;
  int pipeline = 1;
  int prefill_context = 1;
  int decode_context = 1;
  int data = 1;

  // Of one data-parallel rank: vLLM's `world_size`.
  int workers() const { return tensor * pipeline * prefill_context; }
};

FieldTable ParallelismFields();
Parallelism ReadParallelism(const Fields& settings);
// What vLLM raises at these sizes, if anything.
std::optional<Rejection> CheckParallelism(const Parallelism& parallelism);

// Settings for starting one engine by hand on several nodes. Only their defaults are modelled.
FieldTable HandLaunchFields();
void RefuseHandLaunch(const Fields& settings);
std::vector<std::string> UnmodelledVllmSettings();

// The environment variables that the executor reads.
FieldTable ExecutorVariables();

struct VllmExecutor {
  Parallelism parallelism;
  bool is_older = false;  // RayDistributedExecutor, and not RayExecutorV2.
  std::string device = "GPU";
  double devices_per_worker = 1;
};

// `variables` has the rows of ExecutorVariables.
VllmExecutor ReadVllmExecutor(const Parallelism& parallelism, const VllmRelease& release,
                              const Fields& variables);

struct EngineParts {
  std::string prefix;  // Of the parts `worker` and `rank`.
  Ref group;
  bool is_main = true;  // Whether its ranks are the job's.
  // Where its bundles begin in a group that it shares. It then gets no ranks of its own.
  std::optional<int> first_bundle = std::nullopt;
};

// Adds the workers, their ranks and the invariant to the steps of the process that runs the engine. Returns
// what vLLM raises at these bundles, if anything.
std::optional<Rejection> AddVllmWorkers(const Recipe& recipe, const VllmExecutor& executor,
                                        const EngineParts& parts, const std::vector<BundleSpec>& bundles,
                                        std::vector<Step>& steps);

}  // namespace pgsim::sim
