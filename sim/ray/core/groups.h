// The central queue of placement groups, and their all-or-nothing reservation.
#pragma once

#include "sim/ray/core/calls.h"

namespace pgsim::sim {

bool CreateGroup(const Context& context, WorkId caller, const call::CreateGroup& call);
bool RestoreGroup(const Context& context, const call::RestoreGroup& call);
void AttemptGroup(const Context& context, GroupId group);
// Returns false if there was nothing to remove.
bool RemoveGroup(const Context& context, GroupId group);

// Sends each group with a bundle on the dead node back to the queue.
void LoseBundlesOn(const Context& context, NodeId node);
void WakeParkedGroups(Core& core);

// Puts on the agenda the groups that may be tried next.
void ListAttempts(Core& core);

}  // namespace pgsim::sim
