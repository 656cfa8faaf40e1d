// Sums over all the ways to fill a node, one GPU after another and then its spare CPU. A way counts as the
// product of its pieces' weights, less a factor for the GPU that it leaves unused.
#pragma once

#include <span>
#include <vector>

#include "sim/lab/policies/lookahead_grid.h"

namespace pgsim::sim {

struct Piece {
  int gpu = 0;
  int cpu = 0;
  double weight = 0;
};

// A state is what is left: steps of GPU, of which at most one GPU is partly used, and steps of CPU.
class Fillings {
 public:
  Fillings(std::vector<Piece> pieces, int most_gpus, int steps_per_gpu, double waste_penalty);

  // For each piece, how often it occurs in all on these idle nodes, if each is filled in a way drawn by
  // weight.
  std::vector<double> ExpectedUses(std::span<const GridNode> idle_nodes) const;

 private:
  friend class FillingTable;

  // Of the GPU being filled.
  int StepsLeft(int gpu) const { return (gpu - 1) % steps_per_gpu_ + 1; }
  bool Takes(int gpu, const Piece& piece) const;

  std::vector<Piece> pieces_;
  int most_gpu_;
  int steps_per_gpu_;
  std::vector<double> waste_factors_;  // By steps left unused.
  std::vector<double> ways_;           // By state.
};

// The sums in a form that answers quickly for any node.
class FillingTable {
 public:
  explicit FillingTable(const Fillings& fillings);

  // The logarithm of the sum. It is exact for a node with at most one gap.
  double LogWays(const GridNode& node) const;

 private:
  double LogWays(int gpu, double cpu) const;

  int steps_per_gpu_;
  std::vector<float> log_ways_;
  // The CPU that filling the partly used GPU takes on average.
  std::vector<float> gap_cpu_;
};

}  // namespace pgsim::sim
