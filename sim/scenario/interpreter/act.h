// The call that each kind of step makes.
#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

// A framework that fails its own test raises, and goes no further.
enum class Outcome : uint8_t { kDone, kNoEffect, kRaised };

// For one member of the script's current step.
Outcome Act(Driver& driver, ScriptId script, int32_t member);

}  // namespace pgsim::sim
