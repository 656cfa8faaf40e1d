// A client of Ray's model in its own right: a driver's loop that asks for one actor after another, and keeps
// each that answers in time.
//
// A request that times out stays in Ray's queue, but only to start and exit at once, so it holds nobody up.
// One piece of work therefore stands for all the requests between two grants.
#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

void GiveLoopATurn(World& world, WorkId request);
// Asks for the work, or asks anew if it waits; or ends the loop, if the request before it raised.
void TakeLoopTurn(Driver& driver, WorkId request);
// For work of a loop that has just started or ended.
void NoteLoopAnswer(World& world, const Notice& notice);

// Whether the script is the body of a job with a loop and no duration, which therefore never ends.
bool LoopsForEver(const Program& program, ScriptId script);

// Of a request that waits.
int64_t TimeoutsOf(const World& world, WorkId request);
// The next timeout that matters, if nothing else happens before `until`. The clock must then move there.
Time ScheduleTimeouts(World& world, Time until);

}  // namespace pgsim::sim
