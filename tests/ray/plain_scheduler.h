// The slow twin of AttemptPlacement: Ray's method written plainly. Nodes and resources are in hash maps, and
// every choice scores every node. Tests compare the fast path with it, and benchmarks take it as the
// baseline.
#pragma once

#include <memory>

#include "sim/ray/placement/bundle_policy.h"

namespace pgsim::sim {

class PlainScheduler {
 public:
  // Copies the usable nodes.
  explicit PlainScheduler(const Cluster& cluster);
  ~PlainScheduler();

  // Leaves the nodes as they were.
  Attempt Place(const AttemptRequest& request, Chooser& chooser);

  void Take(NodeId node, const Demand& demand);
  void Give(NodeId node, const Demand& demand);

 private:
  struct Nodes;
  class Pass;

  const Topology& topology_;
  std::unique_ptr<Nodes> nodes_;
};

}  // namespace pgsim::sim
