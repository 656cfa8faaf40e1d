#pragma once

#include "sim/clusters/group_builder.h"

namespace pgsim::sim {

// The parts of a KubeRay group that shape its nodes, wherever a manifest or a chart's values keep them.
struct PodFields {
  MaybeInput group_resources;
  MaybeInput start_params;
  MaybeInput container_resources;
  MaybeInput command;
  MaybeInput args;
  MaybeInput env;
  MaybeInput node_selector;
  bool overwrites_command = false;
};

// Works out what the pod's Ray node has, and what the autoscaler believes it has.
absl::Status ReadPodResources(const PodFields& pod, GroupBuilder& builder);

}  // namespace pgsim::sim
