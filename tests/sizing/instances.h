// The instances in tests/data/feasibility, for the tests and the benchmark.
#pragma once

#include <cmath>
#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

struct Instance {
  std::string id;
  Problem problem;
  bool fits = false;
};

inline std::vector<ResourceAmount> AmountsFromJson(const nlohmann::json& resources) {
  std::vector<ResourceAmount> amounts;
  int resource = 0;
  for (const char* name : {"CPU", "GPU", "memory"}) {
    // Amounts are multiples of 0.5.
    const int64_t halves = std::llround(2 * resources.value(name, 0.0));
    if (halves > 0) amounts.push_back({resource, halves * (kUnit / 2)});
    ++resource;
  }
  return amounts;
}

inline Problem ProblemFromJson(const nlohmann::json& json) {
  // A scenario has its group as its first step.
  const nlohmann::json& group = json.contains("steps") ? json["steps"][0] : json;
  Problem problem{.resources = {ResourceKind::kPooled, ResourceKind::kPerDevice, ResourceKind::kPooled},
                  .groups = {group["strategy"] == "PACK" ? Rule::kAny : Rule::kDistinctNodes}};
  for (const nlohmann::json& node : json["nodes"])
    problem.nodes.insert(problem.nodes.end(), node.value("count", 1), {AmountsFromJson(node["resources"])});
  for (const nlohmann::json& bundle : group["bundles"])
    problem.bundles.push_back({0, AmountsFromJson(bundle)});
  return problem;
}

inline std::vector<Instance> ReadInstances(const std::string& path) {
  std::vector<Instance> instances;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const nlohmann::json json = nlohmann::json::parse(line);
    instances.push_back(
        {json["id"].get<std::string>(), ProblemFromJson(json), json.value("feasible", false)});
  }
  return instances;
}

inline std::vector<Instance> StoredInstances() {
  return ReadInstances(PGSIM_SOURCE_DIR "/tests/data/feasibility/instances.jsonl");
}

}  // namespace pgsim::fit
