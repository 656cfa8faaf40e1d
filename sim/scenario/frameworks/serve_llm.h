// Serve LLM: a Serve deployment whose replicas each run a vLLM engine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/vllm_executor.h"

namespace pgsim::sim {

struct ServeLlm {
  VllmExecutor executor;
  GroupStep group;  // Of each replica, without its name.
  std::string group_reason;
  bool uses_gpus = true;  // Otherwise its workers are the replica's own processes.
  std::optional<Rejection> rejection;

  int workers() const { return executor.parallelism.workers(); }
  int data_parallel_size() const { return executor.parallelism.data; }
};

// The settings that Serve LLM adds to a deployment's.
FieldTable ServeLlmFields();

// The vLLM that the deployment runs: by default the one that its release of Ray asks for.
ChosenVersion VllmOfServeLlm(const Recipe& recipe);

// Empty for a plain deployment. `replica_shape` is what the replica's own actor asks for.
std::optional<ServeLlm> ReadServeLlm(const Recipe& recipe, const Quantities& replica_shape);

}  // namespace pgsim::sim
