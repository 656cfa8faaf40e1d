#pragma once

#include <string>

#include "sim/input/clusters/group_builder.h"
#include "sim/input/clusters/ray_environment.h"

namespace pgsim::sim {

// The parts of a launcher's node type that shape its nodes.
struct LauncherNode {
  std::string provider;
  MaybeInput resources;
  MaybeInput labels;
  MaybeInput node_config;
  MaybeInput start_commands;
  StartVariables variables;
};

// Works out what the node has, and what the autoscaler believes it has, and finishes the group.
absl::Status FinishLauncherNode(const LauncherNode& node, GroupBuilder& builder);

}  // namespace pgsim::sim
