// What stands before a launch in its command: `env`, and `ray job submit` with its options.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "sim/input/clusters/cluster_file.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

// Adds the variables that the words before `end` set to the command, and puts it in the background if they do
// not wait. Returns what its driver holds, if anything.
absl::StatusOr<std::optional<Entrypoint>> ApplyPrefix(size_t end, ScriptCommand& command);

// Adds the `env_vars` of a runtime environment.
void AddRuntimeVariables(const Value& runtime_env, const SourceLocation& location,
                         ScriptVariables& variables);

}  // namespace pgsim::sim
