// Where everything is, at the end of a run.
#pragma once

#include <string>

#include "sim/output/json_writer.h"
#include "sim/output/layout.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Groups, work, ranks, nodes and hosts, each after a blank line.
std::string PlacementTables(const World& world, const Style& style);

// One line, for lists of end states.
std::string PlacementSummary(const World& world);

// The fields `time`, `groups`, `work`, `ranks`, `nodes` and `hosts`.
void WritePlacement(const World& world, JsonWriter& json);

// Ray's `placement_group_table(pg)["stats"]["scheduling_state"]`.
std::optional<std::string> SchedulingState(const Group& group);

// What work holds under Ray's names, where a group's name stands for its id.
Quantities HoldingsOf(const World& world, WorkId work);

}  // namespace pgsim::sim
