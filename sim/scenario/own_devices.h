// Devices that a process uses without asking Ray for them.
#pragma once

#include "absl/status/status.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// The task or actor whose process submits the work; kNone for a driver that holds nothing.
WorkId ProcessThatSubmits(const Program& program, const WorkPlan& plan);

// Fails where Ray could hand the same devices to something else, which no run would show.
absl::Status CheckOwnDevices(const Program& program);

}  // namespace pgsim::sim
