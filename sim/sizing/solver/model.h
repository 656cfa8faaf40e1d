// A problem as the search sees it: a vector bin-packing problem in which equal things are counted.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

__extension__ using Wide = __int128;

// A row is a capacity that each node has: first the problem's resources, each divided by the greatest common
// divisor of its demands, then the rows that stand for Rule::kDistinctNodes.
struct Use {
  int row = 0;
  int64_t value = 0;

  friend auto operator<=>(const Use&, const Use&) = default;
};

// `count` demands that must each lie within one device. A whole device has size kUnit.
struct Pieces {
  int row = 0;
  int64_t size = 0;
  int64_t count = 0;

  friend auto operator<=>(const Pieces&, const Pieces&) = default;
};

// Interchangeable copies of something that goes on one node: a bundle, or a whole Rule::kSameNode group.
struct Item {
  std::vector<Use> uses;
  std::vector<Pieces> pieces;  // Only for resources of which some bundle wants a fraction.
  // The bundles of each copy. Dealt out in this order node after node, they obey their groups' rules.
  std::vector<std::vector<int>> copies;
  std::vector<int> hosts;  // The node types that can hold a copy.
  int64_t slots = 0;       // At least count(), unless the item does not fit even with the cluster to itself.
  double size = 0;         // How hard a copy is to place. Only heuristics use it.

  int64_t count() const { return std::ssize(copies); }
};

struct NodeKind {
  std::vector<Use> capacity;     // Overrides Model::default_capacity.
  std::vector<Devices> devices;  // For rows that have pieces: the free amounts, descending.
  std::vector<int> nodes;
  std::vector<int> items;  // Those that it can hold, largest first.

  int64_t count() const { return std::ssize(nodes); }
};

struct Model {
  std::vector<int64_t> default_capacity;  // By row. Zero for a resource.
  std::vector<Item> items;
  std::vector<NodeKind> types;
};

struct Copies {
  int item = 0;
  int64_t count = 0;

  friend auto operator<=>(const Copies&, const Copies&) = default;
};

// What one node holds.
using Pattern = std::vector<Copies>;

// `nodes` nodes of one type that each hold `pattern`.
struct Load {
  int type = 0;
  Pattern pattern;
  int64_t nodes = 0;
};

// Loads within capacity, and what they leave over.
struct Packing {
  // Nothing placed yet.
  explicit Packing(const Model& model);

  // Adds a load, less any copies that are no longer missing.
  void Add(Load load);
  bool complete() const;

  std::vector<Load> loads;
  std::vector<int64_t> missing;  // By item.
  std::vector<int64_t> idle;     // By node type.
};

// The model of some of a valid problem's bundles. Meaningless if `effort` runs out.
Model Reduce(const Problem& problem, std::span<const int> bundles, Effort& effort);

// Turns a complete packing of all bundles into nodes and devices.
absl::StatusOr<std::vector<Assignment>> Expand(const Problem& problem, const Model& model,
                                               const Packing& packing);

}  // namespace pgsim::fit
