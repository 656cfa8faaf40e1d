// vLLM's CoreEngineActorManager.create_dp_placement_groups, which picks nodes by what is free just then.
#pragma once

#include <optional>
#include <vector>

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

// Chooses the nodes of all the groups that begin with `first`. Returns what vLLM raises instead, if anything.
std::optional<Rejection> PlanDataParallelPins(Driver& driver, GroupId first, NodeId master);

// Empty if none were chosen for this group.
std::vector<NodeId> TakePlannedPins(World& world, GroupId group);

}  // namespace pgsim::sim
