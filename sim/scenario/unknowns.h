// Unknown is not absent: no verdict may rest on what a cluster file or a dump does not say.
#pragma once

#include "sim/base/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// Nothing may ask for a resource or a label that is open on a node that can exist.
absl::Status CheckOpenResources(const Program& program, GroupId first_group = GroupId(0),
                                PlanId first_plan = PlanId(0));

// No step may make Ray place anew a group whose strategy is unknown.
absl::Status CheckUnknownStrategies(const Scenario& scenario);

}  // namespace pgsim::sim
