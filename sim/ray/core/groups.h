// The central queue of placement groups, and their all-or-nothing reservation.
#pragma once

#include "sim/ray/core/calls.h"
#include "sim/ray/core/views.h"

namespace pgsim::sim {

bool CreateGroup(const Context& context, const Caller& caller, const call::CreateGroup& call);
bool RestoreGroup(const Context& context, const call::RestoreGroup& call);
void AttemptGroup(const Context& context, GroupId group, const OldView& view = {});
// Returns false if there was nothing to remove.
bool RemoveGroup(const Context& context, GroupId group);
bool RemoveOnRequest(const Context& context, const Caller& caller, GroupId id);

// Sends each group with a bundle on the dead node back to the queue.
void LoseBundlesOn(const Context& context, NodeId node);
void WakeParkedGroups(Core& core);

// Puts on the agenda the groups that may be tried next.
void ListAttempts(Core& core);

}  // namespace pgsim::sim
