// The life of a task, an actor or a job, and of what it owns.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

void SubmitWork(const Context& context, WorkId work);
void StartWork(const Context& context, WorkId work, NodeId node);
// Its own steps are through, or it has none.
void ContinueAfterSteps(const Context& context, WorkId work);
void FinishWork(const Context& context, WorkId work);

// Ends active work for good.
void KillWork(const Context& context, WorkId work, Cause cause);
// Active work loses its worker, and is submitted again if it has retries left.
void LoseWorker(const Context& context, WorkId work, Cause cause);
// Whether something that it made, or that its children made, waits for room.
bool OwnsWhatWaits(const World& world, WorkId owner);
// Children share the fate of the process that submitted them, unless detached.
void KillChildren(const Context& context, WorkId owner, Cause cause);

}  // namespace pgsim::sim
