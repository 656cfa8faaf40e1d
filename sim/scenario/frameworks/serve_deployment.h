// The settings of one Serve deployment, and what Serve raises at.
#pragma once

#include <optional>
#include <string>

#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/serve_llm.h"

namespace pgsim::sim {

struct Deployment {
  int first_replicas = 1;  // What it starts with.
  int most_replicas = 1;
  bool autoscales = false;
  bool starts_above_minimum = false;
  WorkStep replica;
  std::optional<GroupStep> group;  // Of one replica, or of a gang.
  std::string group_reason;
  std::optional<int> gang_size;
  std::optional<int> most_per_node;
  std::optional<ServeLlm> llm;
  std::optional<Rejection> rejection;
};

// The meaning of the settings that are accepted and not read.
inline constexpr const char* kNoBearing = "No bearing on placement.";

FieldTable PlainDeploymentFields();
// With those of Serve LLM.
FieldTable DeploymentFields();
// Settings that Serve has, and pgsim does not model.
std::vector<std::string> UnmodelledDeploymentSettings();

Deployment ReadDeployment(const Recipe& recipe);

}  // namespace pgsim::sim
