// Ray's placement of a group's bundles: greedy, all or nothing, and blind to single devices.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/chooser.h"
#include "sim/ray/cluster/cluster.h"

namespace pgsim::sim {

struct AttemptRequest {
  GroupId id = kNone;
  const GroupRequest* group = nullptr;
  // For each bundle, its node so far. Those without one are to be placed.
  std::vector<NodeId> nodes;
  std::span<const int32_t> resource_ranks;
};

enum class AttemptStatus : uint8_t {
  kPlaced,
  kFailed,      // No room was found now.
  kInfeasible,  // The nodes' totals rule it out; only a new node can help.
};

struct Attempt {
  AttemptStatus status = AttemptStatus::kFailed;
  // For each bundle; after a failure, as far as the pass had come.
  std::vector<NodeId> nodes;
  // After a failure, the bundle that found no node.
  int32_t stuck_bundle = kNone;
  bool met_tie = false;
};

Attempt AttemptPlacement(const Cluster& cluster, AttemptRequest request, Chooser& chooser);
// The attempt, if it would be kInfeasible.
std::optional<Attempt> RuleOutByTotals(const Cluster& cluster, AttemptRequest request);

}  // namespace pgsim::sim
