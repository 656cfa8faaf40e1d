// Threads that block in `ray.get`, `ray.wait`, `pg.wait` or a sleep.
#pragma once

#include "sim/ray/core/calls.h"

namespace pgsim::sim {

bool BeginWait(const Context& context, const Caller& from, const call::Block& block);
void EndWait(const Context& context, const Waiter& waiter, WaitEnd end);
void Wake(const Context& context, const Waiter& waiter);
// For work whose worker is gone.
void DropWaitsOf(Core& core, WorkId caller);
// Unless it has lent a CPU.
bool BeginWaitForObjects(const Context& context, const Caller& caller);
bool EndWaitForObjects(const Context& context, const Caller& caller);
bool DropWait(Core& core, const Waiter& waiter);
// Whether a thread that waits for the work makes a call as soon as it may.
bool IsAwaitedInHaste(const Core& core, WorkId work);

// These end the waits that the work or group now satisfies.
void AnswerWork(const Context& context, WorkId work);
void AnswerGroup(const Context& context, GroupId group);

// Takes an event off the agenda, or off the timers where it is due `at` that time.
void Cancel(Core& core, const Event& event, Time at = kNever);

}  // namespace pgsim::sim
