#include "sim/lab/policies/lookahead_grid.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

namespace pgsim::sim {
namespace {

// It holds halves, thirds, quarters, fifths, sixths and eighths exactly.
constexpr int kMostStepsPerGpu = 120;
constexpr size_t kMostGridShapes = 400;

int StepsPerGpu(const Mix& mix) {
  Amount step = kUnit;
  for (const MixEntry& entry : mix) step = std::gcd(step, AmountIn(entry.shape.demand, kGpu));
  return static_cast<int>(std::min<Amount>(kUnit / step, kMostStepsPerGpu));
}

double CpuStep(const Topology& topology) {
  Amount most = 1;
  for (const NodeType& type : topology.types) {
    if (type.Total(kGpu) == 0) continue;
    const Amount copies = (type.Total(kGpu) / kUnit + kMostTabulatedGpus - 1) / kMostTabulatedGpus;
    most = std::max(most, type.Total(kCpu) / std::max<Amount>(copies, 1));
  }
  return static_cast<double>(most) / kCpuSteps;
}

}  // namespace

LookaheadGrid::LookaheadGrid(const Topology& topology, const Mix& mix)
    : steps_per_gpu_(StepsPerGpu(mix)), cpu_step_(CpuStep(topology)) {
  double cpu = 0;
  double memory = 0;
  for (const auto& [shape, count] : mix) {
    if (AmountIn(shape.demand, kGpu) == 0) continue;
    cpu += static_cast<double>(count) * static_cast<double>(AmountIn(shape.demand, kCpu));
    memory += static_cast<double>(count) * static_cast<double>(AmountIn(shape.demand, kMemory));
  }
  if (memory > 0) cpu_per_memory_ = cpu / memory;

  // A mix of too many shapes first loses detail in CPU, and then its rarest shapes.
  for (int stride = 1; stride <= 8 && (stride == 1 || shapes_.size() > kMostGridShapes); stride *= 2)
    shapes_ = ShapesOf(mix, stride);
  if (shapes_.size() > kMostGridShapes) {
    std::stable_sort(shapes_.begin(), shapes_.end(),
                     [](const GridShape& a, const GridShape& b) { return a.share > b.share; });
    shapes_.resize(kMostGridShapes);
    std::stable_sort(shapes_.begin(), shapes_.end(), [](const GridShape& a, const GridShape& b) {
      return std::pair{a.gpu, a.cpu} < std::pair{b.gpu, b.cpu};
    });
  }
  double all = 0;
  for (const GridShape& shape : shapes_) all += shape.share;
  for (GridShape& shape : shapes_) shape.share /= all;
}

std::vector<GridShape> LookaheadGrid::ShapesOf(const Mix& mix, int cpu_stride) const {
  std::map<std::tuple<int, int, FilterId>, int64_t> counts;
  for (const auto& [shape, count] : mix) {
    const Amount amount = AmountIn(shape.demand, kGpu);
    const double cpu = static_cast<double>(AmountIn(shape.demand, kCpu)) / cpu_step_;
    if (count <= 0 || amount > kMostTabulatedGpus * kUnit || std::round(cpu) > kCpuSteps) continue;
    const Amount gpu = amount < kUnit ? (amount * steps_per_gpu_ + kUnit - 1) / kUnit
                                      : (amount + kUnit - 1) / kUnit * steps_per_gpu_;
    const int cpu_steps = static_cast<int>(std::lround(cpu / cpu_stride)) * cpu_stride;
    // What takes nothing would fit without end.
    if (gpu > 0 || cpu_steps > 0) counts[{gpu, cpu_steps, shape.filter}] += count;
  }
  std::vector<GridShape> shapes;
  for (const auto& [key, count] : counts) {
    const auto& [gpu, cpu, filter] = key;
    shapes.push_back({gpu, cpu, filter, static_cast<double>(count)});
  }
  return shapes;
}

GridNode LookaheadGrid::NodeOf(const NodeSketch& node) const {
  GridNode grid_node;
  for (const Amount free : node.gpus()) {
    const auto steps = static_cast<int>(free * steps_per_gpu_ / kUnit);
    if (free == kUnit) {
      ++grid_node.untouched;
    } else if (steps > 0) {
      grid_node.gaps.push_back(steps);
    }
  }
  std::sort(grid_node.gaps.begin(), grid_node.gaps.end(), std::greater<>());
  if (grid_node.untouched > kMostTabulatedGpus) {
    grid_node.copies = static_cast<double>(grid_node.untouched) / kMostTabulatedGpus;
    grid_node.untouched = kMostTabulatedGpus;
  }
  // CPU is of use only as far as there is memory to go with it.
  auto cpu = static_cast<double>(node.Free(kCpu));
  if (cpu_per_memory_ > 0) cpu = std::min(cpu, static_cast<double>(node.Free(kMemory)) * cpu_per_memory_);
  grid_node.cpu = std::clamp<double>(cpu / cpu_step_ / grid_node.copies, 0, kCpuSteps);
  return grid_node;
}

}  // namespace pgsim::sim
