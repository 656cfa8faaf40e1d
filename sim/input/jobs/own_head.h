// What a script itself decides about Ray's head, whatever the machine has.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/input/jobs/job.h"
#include "sim/input/shell/script.h"

namespace pgsim::sim {

bool StartsHead(const ScriptWords& words);

// For a command that `StartsHead`.
OwnHead HeadStartedBy(const ScriptCommand& command, std::vector<std::string>& notes);

// The head that the job's own `ray.init()` starts where no Ray is running. Empty if the command hides no
// device from it.
std::optional<OwnHead> HeadImpliedBy(const ScriptCommand& command, const Job& job);

}  // namespace pgsim::sim
