// The settings of `vllm`, and which way of starting its engines they come to.
#pragma once

#include <optional>

#include "sim/ray/devices/visible_devices.h"
#include "sim/scenario/frameworks/vllm_executor.h"
#include "sim/scenario/frameworks/vllm_site.h"

namespace pgsim::sim {

enum class EngineStart : uint8_t {
  kWithoutRay,  // Engines and workers are processes on the caller's node.
  kRayWorkers,  // Engines are such processes, and each has Ray start its workers.
  kRayEngines,  // Engines are actors too: the data-parallel backend `ray`.
};

struct VllmLaunch {
  VllmRelease release;
  VllmSite site;
  VllmExecutor executor;
  EngineStart start = EngineStart::kRayWorkers;
  int local_engines = 1;
  RankPacking packing = RankPacking::kStrict;
  std::optional<Rejection> rejection;  // Raised before anything is asked of Ray.

  int engines() const { return executor.parallelism.data; }
  int workers() const { return executor.parallelism.workers(); }
};

FieldTable VllmFields();
ChosenVersion VllmVersionOf(const Recipe& recipe);
// What vLLM raises at these settings, wherever it runs.
std::optional<Rejection> CheckVllmLaunch(const Fields& settings, const VllmLaunch& launch);
VllmLaunch ReadVllmLaunch(const Recipe& recipe);

// What CUDA_VISIBLE_DEVICES or its like lists, if the step gives that.
std::optional<DeviceIds> ListedDevicesOf(const Fields& settings, const VllmSite& site);

}  // namespace pgsim::sim
