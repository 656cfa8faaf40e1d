// Nodes that join, drain and die. The first three return false if the node was in no state for it.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

bool JoinNode(const Context& context, NodeId node);
bool KillNode(const Context& context, NodeId node);
bool DrainNode(const Context& context, NodeId node, bool only_if_idle);

// A draining node exits once it holds nothing; even an empty bundle keeps it.
void RetireDrainedNodes(const Context& context);

}  // namespace pgsim::sim
