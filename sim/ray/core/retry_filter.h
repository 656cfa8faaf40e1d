// Retries when many groups wait. Equal groups form a cohort, and a change puts on the agenda only the cohorts
// that might now fit. A retry that is skipped would have failed, and changed nothing.
#pragma once

#include <optional>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// Call them after the group has been added to, or taken from, those that are backed off.
void JoinCrowd(World& world, GroupId group);
void LeaveCrowd(World& world, GroupId group);

// A backed-off group has just failed, as its `last_failure` says.
void NoteFailureInCrowd(World& world, GroupId group);

// Appends to the agenda's attempts.
void ListCrowd(World& world);

// At rest: how the group would fail now, if its retry was skipped.
std::optional<Attempt> SkippedFailure(const World& world, GroupId group);

}  // namespace pgsim::sim
