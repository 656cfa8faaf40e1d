// A driver's loop that asks for one actor after another, and keeps each that answers in time.
//
// A request that times out stays in Ray's queue, but only to start and exit at once, so it holds nobody up.
// One piece of work therefore stands for all the requests between two grants.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// For work of a loop that has just started or ended.
void NoteLoopAnswer(World& world, WorkId work);
// Asks for the work; or ends the loop, if the request before it raised.
void TakeLoopTurn(const Context& context, WorkId work);

// Whether the job has a loop and no duration, and so never ends.
bool LoopsForEver(const Program& program, WorkId job);

// kNone if the loop waits for nothing.
WorkId WaitingRequest(const World& world, PlanId loop);
int64_t TimeoutsOf(const World& world, WorkId request);

// Sets a timer for the next timeout that matters, if nothing else happens before `until`.
void ScheduleTimeouts(World& world, Time until);
void TimeOut(const Context& context, WorkId request);

}  // namespace pgsim::sim
