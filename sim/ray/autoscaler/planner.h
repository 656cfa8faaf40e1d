// One round of autoscaler v2's choice of nodes to start.
//
// The autoscaler packs pending requests by rules of its own and then throws the packing away, so
// it can see room where the GCS finds none, and the reverse.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/ids.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

// A node type as the autoscaler believes it to be, which a running node can contradict.
struct ScalableType {
  Quantities resources;
  Labels labels;
  int min_count = 0;
  int max_count = 0;
};

struct KnownNode {
  int type = kNone;  // kNone: of no scalable type.
  Quantities total;
  Quantities free;  // As in Ray, a resource missing here is left out of the node's score.
  Labels labels;
  bool is_starting = false;  // If so, its type's resources and labels stand in for its own.
  bool takes_work = true;    // If not, it is draining, and only counts toward the limits.
  // Indices in `groups` of the STRICT_SPREAD groups that already have a bundle here.
  std::vector<int> spread_groups;
};

struct ShapeRequest {
  Quantities resources;             // Zero amounts are ignored.
  std::vector<Selector> selectors;  // Empty for none, else the selector and its fallbacks.
  int count = 1;
};

struct GangRequest {
  Strategy strategy = Strategy::kPack;
  std::vector<ShapeRequest> bundles;  // The unplaced ones, in order.
};

struct ScalingProblem {
  std::vector<ScalableType> types;  // In configuration order.
  std::vector<KnownNode> nodes;
  int max_nodes = INT32_MAX;  // Counts the head.
  std::vector<GangRequest> groups;
  std::vector<ShapeRequest> work;  // Tasks and actors.
};

struct ScalingPlan {
  std::vector<int> launches;  // A type for each node to start, in the order chosen.
  // Whether the round found room for all of it, on old or new nodes.
  std::vector<bool> group_fits;
  std::vector<bool> work_fits;
  // For each of `nodes`, whether it was assigned a request, which spares it from idle termination.
  std::vector<bool> node_is_wanted;
};

// Serves minimums, then groups (each wholly or not at all), then tasks and actors. Never starts a
// node beyond a maximum, and leaves stopping nodes to the caller.
ScalingPlan PlanScaling(const ScalingProblem& problem);

}  // namespace pgsim::sim
