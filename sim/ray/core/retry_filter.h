// Retries when many groups wait. Equal groups form a cohort, and a change puts on the agenda only the cohorts
// that might now fit. A retry that is skipped would have failed, and changed nothing.
#pragma once

#include <optional>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Call them after the group has been added to, or taken from, those that are backed off.
void JoinRetryFilter(World& world, GroupId group);
void LeaveRetryFilter(World& world, GroupId group);

// A backed-off group has just failed, as its `last_failure` says.
void NoteFailureInRetryFilter(World& world, GroupId group);

// Appends to the agenda's attempts.
void ListFilteredRetries(World& world);

// At rest: how the group would fail now, if its retry was skipped.
std::optional<Attempt> SkippedFailure(const World& world, GroupId group);

}  // namespace pgsim::sim
