// The life of a task, an actor or a job, and of what it owns.
#pragma once

#include "sim/ray/core/calls.h"

namespace pgsim::sim {

bool SubmitWork(const Context& context, const Caller& caller, const call::SubmitWork& call);
bool AskAnew(const Context& context, const call::AskAnew& call);
bool AnswerActor(const Context& context, WorkId actor);
bool FinishWork(const Context& context, const Caller& caller, const call::Finish& call);
bool RetryTask(const Context& context, WorkId task);
bool KillOnRequest(const Context& context, const Caller& caller, const call::Kill& call);

void StartWork(const Context& context, WorkId work, NodeId node);
// Ends active work for good. With no cause, it has finished.
// If it `lingers`, what it holds comes free as an event of its own.
void EndWork(const Context& context, WorkId work, Cause cause, bool lingers = false);
void ReleaseCharges(Core& core, WorkId id);
// Active work loses its worker, and is submitted again if it has retries left.
void LoseWorker(const Context& context, WorkId work, Cause cause);
// Children share the fate of the process that submitted them, unless detached.
void KillChildren(const Context& context, WorkId owner, Cause cause, bool lingers = false);

// Whether something that it made, or that its children made, waits for room.
bool OwnsWhatWaits(const Core& core, WorkId owner);

}  // namespace pgsim::sim
