// Runs the jobs of other systems on their hosts.
#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

// Starts, ends or crashes the job, as the script's current step says. The script then waits for the host's.
bool ActOnHostJob(Driver& driver, ScriptId script, Action action, const Subject& job);
void TakeHostStep(Driver& driver, const Subject& job);

// False for a node whose job is not running.
bool HasPlaceToRun(const World& world, NodeId node);
// Judges whether two of the host's jobs, or two of its nodes, now share a device.
void WatchHost(Driver& driver, HostId host);

}  // namespace pgsim::sim
