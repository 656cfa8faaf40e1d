// What the replicas of Serve LLM do as they start. These add nothing for other deployments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/serve_deployment.h"

namespace pgsim::sim {

// For replica number `index`, whose group is the part `group`. Returns what it raises, if anything.
std::optional<Rejection> AddLlmEngine(const Recipe& recipe, const Deployment& deployment, int index,
                                      const std::string& group, std::vector<Step>& steps);

// For the controller, once `count` replicas have started in gangs.
void AddLlmGangRanks(const Recipe& recipe, const Deployment& deployment, int count, std::vector<Step>& steps);

}  // namespace pgsim::sim
