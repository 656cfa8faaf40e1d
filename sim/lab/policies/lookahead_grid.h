// The mix and the nodes in whole steps of GPU and CPU, coarse enough to tabulate.
#pragma once

#include <vector>

#include "sim/lab/policies/node_sketch.h"

namespace pgsim::sim {

// The largest node with GPUs has this many steps of CPU.
inline constexpr int kCpuSteps = 128;
// A node with more untouched GPUs counts as several nodes of this many.
inline constexpr int kMostTabulatedGpus = 16;

struct GridShape {
  int gpu = 0;
  int cpu = 0;
  FilterId filter = kAnyNode;
  double share = 0;  // Of the mix.
};

struct GridNode {
  int untouched = 0;                 // GPUs.
  absl::InlinedVector<int, 8> gaps;  // What is free on each of the others, largest first.
  double cpu = 0;
  double copies = 1;
};

class LookaheadGrid {
 public:
  LookaheadGrid(const Topology& topology, const Mix& mix);

  int steps_per_gpu() const { return steps_per_gpu_; }
  // In ascending order of GPU, and then of CPU.
  const std::vector<GridShape>& shapes() const { return shapes_; }
  GridNode NodeOf(const NodeSketch& node) const;

 private:
  std::vector<GridShape> ShapesOf(const Mix& mix, int cpu_stride) const;

  int steps_per_gpu_;
  double cpu_step_;
  // What the mix's GPU bundles take; 0 unless they take both.
  double cpu_per_memory_ = 0;
  std::vector<GridShape> shapes_;
};

}  // namespace pgsim::sim
