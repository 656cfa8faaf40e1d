// Runs the jobs of other systems on their hosts.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

// Starts, ends or crashes the job, as the script's current step says. The script then waits for the host's.
bool ActOnHostJob(const Context& context, ScriptId script, HostJobId job);
void TakeHostStep(const Context& context, HostId host, HostJobId job);

// False for a node whose job is not running.
bool HasPlaceToRun(const World& world, NodeId node);
// Judges whether two of the host's jobs, or two of its nodes, now share a device.
void WatchHost(const Context& context, HostId host);

}  // namespace pgsim::sim
