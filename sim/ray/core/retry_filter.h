// Retries when many groups wait. Equal groups form a cohort, and a change puts on the agenda only the cohorts
// that might now fit. A retry that is skipped would have failed, and changed nothing.
#pragma once

#include <optional>

#include "sim/ray/core/notice.h"

namespace pgsim::sim {

// Call them after the group has been added to, or taken from, those that are backed off.
void JoinRetryFilter(Core& core, GroupId group);
void LeaveRetryFilter(Core& core, GroupId group);

// A backed-off group has just failed.
void NoteFailureInRetryFilter(Core& core, GroupId group, bool met_tie);

// Appends to the agenda's attempts.
void ListFilteredRetries(Core& core);

// At rest: how the group would fail now, if its retry was skipped.
std::optional<Attempt> SkippedFailure(const Core& core, const History& history, GroupId group);

}  // namespace pgsim::sim
