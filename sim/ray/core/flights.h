// Work on its way from its caller to the raylet that decides for it, and which later calls can pass it.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Routes pending work at once, if no call could come before it or must.
void Launch(const Context& context, const Caller& caller, WorkId work);
void Arrive(const Context& context, WorkId work);
void LeaveFlight(Core& core, WorkId work);

// Tasks that stay on their caller's node get there before a later call gets to the GCS and back.
void LandLocalTasks(const Context& context, ThreadId thread);

// Tells of the thread's earlier calls that one about `later` is about to overtake.
void TellWhatIsPassed(const Context& context, ThreadId thread, const Party& later);

}  // namespace pgsim::sim
