// The autoscaler in simulated time: it starts nodes for what waits, and stops those that idle.
#pragma once

#include <vector>

#include "sim/ray/autoscaler/planner.h"
#include "sim/ray/core/context.h"

namespace pgsim::sim {

// What the autoscaler sees, and who is behind each of its requests.
struct ScalingView {
  ScalingProblem problem;
  std::vector<NodeId> nodes;
  std::vector<GroupId> groups;
  std::vector<WorkId> work;  // The first of each queue.
};

ScalingView ViewForScaling(const Core& core);

// One round, at the present time. Returns whether it did anything. Unless `may_stop`, idle nodes stay.
bool RunAutoscaler(const Context& context, bool may_stop, const std::vector<ShapeRequest>& requested);
void FinishBoot(const Context& context, NodeId node);

// The next moment at which some node will have idled long enough to be stopped; kNever if there is none.
Time NextIdleDeadline(const Core& core);

}  // namespace pgsim::sim
