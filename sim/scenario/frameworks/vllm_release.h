// All that differs between the releases of vLLM that are modelled.
#pragma once

#include "sim/scenario/frameworks/versions.h"

namespace pgsim::sim {

inline constexpr VersionRange kVllmVersions = {"vLLM", "0.10.0", "0.36.0"};

struct VllmRelease {
  VersionNumber number;

  // Without a named executor, an engine that its node cannot hold goes to Ray. Later releases raise.
  bool falls_back_to_ray() const { return number < VersionNumber{0, 13, 0}; }
  // Before VLLM_RAY_DP_PACK_STRATEGY, only the local ranks were pinned.
  bool has_pack_strategies() const { return number >= VersionNumber{0, 11, 1}; }
  // `create_dp_placement_groups` left only its inner loop once it had enough groups.
  bool overshoots_ranks() const { return has_pack_strategies() && number < VersionNumber{0, 23, 0}; }
  bool pins_engine_bundle() const { return number >= VersionNumber{0, 20, 0}; }
  // VLLM_USE_RAY_V2_EXECUTOR_BACKEND chooses between RayDistributedExecutor and RayExecutorV2.
  bool has_both_executors() const {
    return number >= VersionNumber{0, 20, 0} && number < VersionNumber{0, 33, 0};
  }
  bool prefers_newer_executor() const { return number >= VersionNumber{0, 21, 0}; }
};

}  // namespace pgsim::sim
