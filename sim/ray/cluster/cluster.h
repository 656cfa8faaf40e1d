#pragma once

#include <span>
#include <vector>

#include "sim/ray/cluster/device_shares.h"
#include "sim/ray/cluster/node_indexes.h"
#include "sim/ray/cluster/topology.h"

namespace pgsim::sim {

enum class NodeState : uint8_t { kNotJoined, kAlive, kDraining, kDead };

const char* NameOf(NodeState state);

// All that changes about the nodes. The rest of a Cluster follows from it.
struct NodeAccounts {
  std::vector<NodeState> states;
  std::vector<Amount> free;
};

// Which nodes are up, and what is free on each. Cheap to copy; the topology must outlive it.
// Questions fill its indexes, so threads must not share one, even to read.
class Cluster {
 public:
  // No node has joined yet.
  explicit Cluster(const Topology& topology);

  // Moves on to a topology that begins as the last one did. The new nodes have not joined.
  void Grow(const Topology& topology);

  // Its topology, which was `before`, has gained nodes, or nodes have gained resources and so changed type.
  void Retype(const Topology& before);

  const Topology& topology() const { return *topology_; }
  NodeId node_count() const { return topology_->node_count(); }

  NodeState state(NodeId node) const { return nodes_.states[node]; }
  void SetState(NodeId node, NodeState state);
  // Whether it takes new bundles and work.
  bool IsUsable(NodeId node) const { return nodes_.states[node] == NodeState::kAlive; }
  // Whether other nodes know of it.
  bool IsUp(NodeId node) const { return IsUsable(node) || nodes_.states[node] == NodeState::kDraining; }
  int32_t up_count() const { return up_count_; }
  int32_t usable_count() const { return usable_count_; }
  int32_t usable_count(TypeId type) const { return usable_by_type_[type]; }
  // How often a node has stopped being usable.
  int32_t departures() const { return departures_; }

  Amount Total(NodeId node, ResourceId resource) const { return topology_->TypeOf(node).Total(resource); }
  Amount Free(NodeId node, ResourceId resource) const {
    const int32_t slot = topology_->TypeOf(node).SlotOf(resource);
    return slot == kNone ? 0 : nodes_.free[topology_->nodes[node].row + slot];
  }
  std::span<const Amount> FreeByDevice(NodeId node, ResourceId resource) const;
  // Laid out as NodeType describes.
  std::span<const Amount> Row(NodeId node) const;

  // Whether its labels match and its totals cover the demand.
  bool IsFeasible(NodeId node, const Demand& demand, FilterId filter) const {
    return topology_->Admits(filter, node) && topology_->TypeOf(node).Covers(demand);
  }
  // The same for its free amounts as other nodes see them: one number a resource, blind to devices.
  bool IsAvailable(NodeId node, const Demand& demand, FilterId filter) const;

  // What the node itself would hand out for the demand; false if it cannot.
  bool Pick(NodeId node, const Demand& demand, Shares& shares) const;
  // Does not check: a task that wakes takes its CPU back whether or not it is free.
  void Take(NodeId node, const Share& share) { Change(node, share, -share.amount); }
  void Give(NodeId node, const Share& share) { Change(node, share, share.amount); }

  const NodeAccounts& accounts() const { return nodes_; }
  NodeIndexes& indexes() const { return indexes_; }

 private:
  void Change(NodeId node, const Share& share, Amount by);

  const Topology* topology_;
  NodeAccounts nodes_;
  absl::InlinedVector<int32_t, 6> usable_by_type_;
  int32_t up_count_ = 0;
  int32_t usable_count_ = 0;
  int32_t departures_ = 0;
  mutable NodeIndexes indexes_;
};

}  // namespace pgsim::sim
