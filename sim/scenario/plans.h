#pragma once

#include "sim/base/status.h"
#include "sim/scenario/node_table.h"
#include "sim/scenario/program.h"

namespace pgsim::sim {

// These resolve what a step says of nodes, and declare its group or work to Ray's model under its full name.
absl::StatusOr<GroupId> PlanGroup(const Step& step, const std::string& name, ScriptId script,
                                  const NodeTable& nodes, Program& program);
// `named_group` is the group that the step names, if any.
absl::StatusOr<PlanId> PlanWork(const Step& step, const std::string& name, ScriptId script,
                                GroupId named_group, const NodeTable& nodes, Program& program);

}  // namespace pgsim::sim
