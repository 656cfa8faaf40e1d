#pragma once

#include "sim/input/clusters/group_builder.h"
#include "sim/input/clusters/ray_environment.h"

namespace pgsim::sim {

// The parts of a KubeRay group that shape its nodes, wherever a manifest or a chart's values keep them.
struct PodFields {
  MaybeInput group_resources;
  MaybeInput start_params;
  MaybeInput container_resources;
  MaybeInput command;
  MaybeInput args;
  MaybeInput env;
  MaybeInput common_env;  // A chart's, which `env` is added to.
  MaybeInput node_selector;
  MaybeInput affinity;
  MaybeInput gpu_share;  // An annotation by which another scheduler grants part of a GPU.
  bool overwrites_command = false;
};

// The container's own, without those that its command sets.
StartVariables VariablesOf(const PodFields& pod);

// Works out what the pod's Ray node has, and what the autoscaler believes it has.
absl::Status ReadPodResources(const PodFields& pod, GroupBuilder& builder);

}  // namespace pgsim::sim
