// The applications that Serve LLM builds from the `args` in a Serve config.
#pragma once

#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/input/clusters/ray_environment.h"

namespace pgsim::sim {

// Such as `build_openai_app`; empty if the path is not in `ray.serve.llm`.
std::string LlmBuilderIn(const std::string& import_path);

// Its deployments, as a `serve` step takes them.
std::vector<Value> LlmDeploymentsOf(const Fields& application, const StartVariables& variables);

// Adds the `env_vars` of a map's `runtime_env`.
void AddRuntimeEnv(const std::optional<Input>& owner, StartVariables& variables);

}  // namespace pgsim::sim
