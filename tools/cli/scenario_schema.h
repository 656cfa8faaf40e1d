#pragma once

#include <string>

namespace pgsim::cli {

// The JSON Schema (draft 7) of the table in sim/input/scenarios/ops.cc.
std::string ScenarioSchema();

}  // namespace pgsim::cli
