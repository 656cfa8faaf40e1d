#pragma once

#include "sim/output/json_writer.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// The field `frameworks`: the version that each step is modelled on.
void WriteFrameworkVersions(const Scenario& scenario, JsonWriter& json);

}  // namespace pgsim::sim
