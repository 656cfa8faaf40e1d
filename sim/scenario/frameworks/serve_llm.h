// Serve LLM: a Serve deployment whose replicas each run a vLLM engine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/vllm_executor.h"

namespace pgsim::sim {

struct ServeLlm {
  Parallelism parallelism;
  GroupStep group;  // Of each replica, without its name.
  std::string group_reason;

  int workers() const { return parallelism.workers(); }
};

// The settings that Serve LLM adds to a deployment's.
FieldTable ServeLlmFields();

// Empty for a plain deployment. `replica_shape` is what the replica's own actor asks for.
std::optional<ServeLlm> ReadServeLlm(const Fields& settings, const Quantities& replica_shape);

// Adds what the replica `part`, whose group is `<part>.pg`, does as it starts. Returns what it raises, if
// anything.
std::optional<Rejection> AddLlmEngine(const Recipe& recipe, const ServeLlm& llm, const std::string& part,
                                      bool is_main, std::vector<Step>& steps);

}  // namespace pgsim::sim
