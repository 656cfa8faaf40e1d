// Nodes grouped by what they have free of a few resources. A score reads only the resources asked for, and
// rises with each, so the nodes of a cell score alike, and the most free under a branch bounds all its cells.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sim/ray/placement/node_query.h"
#include "sim/ray/placement/ranked_set.h"
#include "sim/ray/placement/tied_nodes.h"

namespace pgsim::sim {

// A radix tree that branches on each resource's bits in turn, so it needs no balancing.
class FreeTree {
 public:
  static constexpr size_t kMostResources = 6;
  // An amount for each resource of the query, in its order.
  using Point = std::span<const Amount>;

  // It starts empty, and serves every query with the same resources and filters.
  FreeTree(const Topology& topology, const NodeQuery& query);

  // Files the node under what it has free, less `taken`.
  void Update(const Cluster& cluster, NodeId node, const Demand& taken = {});
  void UpdateAll(const Cluster& cluster, std::span<const NodeId> nodes);
  void Remove(NodeId node);

  void OfferBest(const Demand& demand, TiedNodes& tied) const;
  // Calls `visit(free, number of nodes)` for each cell that has room for the demand.
  void ForEachWithRoom(const Demand& demand, absl::FunctionRef<void(Point, size_t)> visit) const;

 private:
  // A cell, or a fork between two smaller branches.
  struct Branch {
    std::array<int32_t, 2> sides = {kNone, kNone};
    int32_t parent = kNone;
    // A fork parts its sides by one bit of one resource. Forks nearer the root have a higher rank.
    int16_t rank = 0;
    uint8_t resource = 0;
    uint8_t bit = 0;

    bool is_cell() const { return sides[0] == kNone; }
    size_t SideOf(Point point) const { return static_cast<uint64_t>(point[resource]) >> bit & 1U; }
  };

  using Amounts = std::array<Amount, kMostResources>;

  // False if no query could use the node.
  bool Locate(const Cluster& cluster, NodeId node, const Demand& taken, Amounts& free) const;
  // `guess` may be the point's cell, which spares a walk down the tree.
  void File(NodeId node, Point point, int32_t guess = kNone);
  // The most that any node under the branch has free.
  Amount* Most(int32_t branch) { return most_.data() + branch * width_; }
  const Amount* Most(int32_t branch) const { return most_.data() + branch * width_; }

  bool IsAt(int32_t cell, Point point) const;
  int32_t CellAt(Point point);
  int32_t NewCell(Point point);
  int32_t NewBranch(const Branch& branch);
  Branch ForkBetween(Point a, const Amount* b) const;
  void Replace(int32_t old, int32_t by);
  void RefreshBounds(int32_t fork);
  double Bound(int32_t branch, const Demand& demand) const;

  NodeQuery query_;
  size_t width_;  // Its number of resources.
  // The number of bits in the largest total of each resource, so that their leading bits take turns.
  std::array<int, kMostResources> bits_{};
  std::vector<Branch> branches_;
  std::vector<Amount> most_;  // A point for each branch.
  std::vector<int32_t> spare_cells_;
  std::vector<int32_t> spare_forks_;
  std::vector<RankedSet<NodeId>> members_;  // For each branch that is a cell.
  std::vector<int32_t> cell_of_;            // For each node.
  int32_t root_ = kNone;
};

// The tree of all the cluster's nodes for the query, up to date; null if a scan is cheaper. It leaves out the
// nodes in `hidden`, a list that may only grow between calls with the same `token`.
const FreeTree* FreeTreeFor(const Cluster& cluster, const NodeQuery& query,
                            std::span<const NodeId> hidden = {}, int64_t token = kNone);

}  // namespace pgsim::sim
