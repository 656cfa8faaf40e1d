// The nodes of a program that is not known in advance.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "sim/scenario/interpreter/world.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {

class GrowingNodes {
 public:
  // A program may read every node's address, so those that the cluster leaves open are drawn from the seed.
  GrowingNodes(Program& program, uint64_t address_seed) : program_(program), draws_(Scramble(address_seed)) {}

  const NodeTable& table() const { return table_; }

  // Those of the program's scenario.
  absl::Status DeclareFirst();
  absl::StatusOr<NodeId> Declare(NodeSpec spec);
  // Leaves the autoscaler so many unused names in each pool, as far as its maximum allows.
  absl::Status KeepSpares(const World& world, int64_t wanted);

  // Builds the topology anew if there are more nodes, or if a call has told equal ones apart by their address
  // or id. It then returns the one before.
  std::optional<Topology> Refresh();

 private:
  bool AreToldApart();
  void Build();

  Program& program_;
  NodeTable table_;
  Draws draws_;
  std::set<std::string> addresses_;
  std::deque<NodeSpec> added_;
  std::map<const NodeSpec*, int> spares_;
  ResourceId seen_resources_{0};
  size_t seen_filters_ = 0;
};

}  // namespace pgsim::sim
