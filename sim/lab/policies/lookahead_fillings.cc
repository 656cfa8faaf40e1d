#include "sim/lab/policies/lookahead_fillings.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pgsim::sim {
namespace {

// From no CPU to all, and one more to interpolate towards.
constexpr int kCpuColumns = kCpuSteps + 2;

size_t StateOf(int gpu, int cpu) { return static_cast<size_t>(gpu) * kCpuColumns + cpu; }

// These two work on pairs, which compilers turn into vector instructions at -O2.
void AddScaled(double* __restrict to, const double* __restrict from, double factor, int count) {
  for (int i = 0; i + 1 < count; i += 2) {
    to[i] += factor * from[i];
    to[i + 1] += factor * from[i + 1];
  }
  if (count % 2 == 1) to[count - 1] += factor * from[count - 1];
}

double DotProduct(const double* a, const double* b, int count) {
  double even = count % 2 == 1 ? a[count - 1] * b[count - 1] : 0;
  double odd = 0;
  for (int i = 0; i + 1 < count; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

}  // namespace

Fillings::Fillings(std::vector<Piece> pieces, int most_gpus, int steps_per_gpu, double waste_penalty)
    : pieces_(std::move(pieces)),
      most_gpu_(most_gpus * steps_per_gpu),
      steps_per_gpu_(steps_per_gpu),
      ways_(StateOf(most_gpu_ + 1, 0)) {
  for (int steps = 0; steps <= steps_per_gpu; ++steps)
    waste_factors_.push_back(std::exp(-waste_penalty * steps / steps_per_gpu));
  for (int cpu = 0; cpu < kCpuColumns; ++cpu) {
    ways_[cpu] = 1;
    for (const Piece& piece : pieces_) {
      if (piece.gpu == 0 && piece.cpu <= cpu) ways_[cpu] += piece.weight * ways_[cpu - piece.cpu];
    }
  }
  for (int gpu = 1; gpu <= most_gpu_; ++gpu) {
    const int left = StepsLeft(gpu);
    AddScaled(&ways_[StateOf(gpu, 0)], &ways_[StateOf(gpu - left, 0)], waste_factors_[left], kCpuColumns);
    for (const Piece& piece : pieces_) {
      if (!Takes(gpu, piece)) continue;
      AddScaled(&ways_[StateOf(gpu, piece.cpu)], &ways_[StateOf(gpu - piece.gpu, 0)], piece.weight,
                kCpuColumns - piece.cpu);
    }
  }
}

bool Fillings::Takes(int gpu, const Piece& piece) const {
  const int left = StepsLeft(gpu);
  return piece.gpu > 0 && piece.gpu <= (left == steps_per_gpu_ ? gpu : left);
}

// The recurrence run backwards: `flow` is the expected number of visits to a state, divided by its ways.
std::vector<double> Fillings::ExpectedUses(std::span<const GridNode> idle_nodes) const {
  std::vector<double> flow(ways_.size());
  std::vector<bool> is_reached(most_gpu_ + 1);
  for (const GridNode& node : idle_nodes) {
    const int gpu = node.untouched * steps_per_gpu_;
    const size_t state = StateOf(gpu, static_cast<int>(node.cpu));
    flow[state] += node.copies / ways_[state];
    is_reached[gpu] = true;
  }
  std::vector<double> uses(pieces_.size());
  for (int gpu = most_gpu_; gpu > 0; --gpu) {
    if (!is_reached[gpu]) continue;
    const int left = StepsLeft(gpu);
    AddScaled(&flow[StateOf(gpu - left, 0)], &flow[StateOf(gpu, 0)], waste_factors_[left], kCpuColumns);
    is_reached[gpu - left] = true;
    for (size_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      if (!Takes(gpu, piece)) continue;
      const double* from = &flow[StateOf(gpu, piece.cpu)];
      const size_t to = StateOf(gpu - piece.gpu, 0);
      AddScaled(&flow[to], from, piece.weight, kCpuColumns - piece.cpu);
      uses[index] += piece.weight * DotProduct(from, &ways_[to], kCpuColumns - piece.cpu);
      is_reached[gpu - piece.gpu] = true;
    }
  }
  for (int cpu = kCpuColumns - 1; cpu > 0; --cpu) {
    for (size_t index = 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      if (piece.gpu > 0 || piece.cpu > cpu) continue;
      flow[cpu - piece.cpu] += piece.weight * flow[cpu];
      uses[index] += piece.weight * flow[cpu] * ways_[cpu - piece.cpu];
    }
  }
  return uses;
}

FillingTable::FillingTable(const Fillings& fillings) : steps_per_gpu_(fillings.steps_per_gpu_) {
  const std::vector<double>& ways = fillings.ways_;
  // The same sums, with each way multiplied by the CPU that it takes for the gap.
  std::vector<double> cpu_sums(ways.size());
  for (int gpu = 1; gpu <= fillings.most_gpu_; ++gpu) {
    if (gpu % steps_per_gpu_ == 0) continue;
    for (const Piece& piece : fillings.pieces_) {
      if (!fillings.Takes(gpu, piece)) continue;
      double* sums = &cpu_sums[StateOf(gpu, piece.cpu)];
      const size_t rest = StateOf(gpu - piece.gpu, 0);
      AddScaled(sums, &ways[rest], piece.weight * piece.cpu, kCpuColumns - piece.cpu);
      AddScaled(sums, &cpu_sums[rest], piece.weight, kCpuColumns - piece.cpu);
    }
  }
  for (size_t state = 0; state < ways.size(); ++state) {
    log_ways_.push_back(static_cast<float>(std::log(ways[state])));
    gap_cpu_.push_back(static_cast<float>(cpu_sums[state] / ways[state]));
  }
}

double FillingTable::LogWays(int gpu, double cpu) const {
  const auto below = static_cast<int>(cpu);
  const float* pair = &log_ways_[StateOf(gpu, below)];
  return pair[0] + (cpu - below) * (pair[1] - pair[0]);
}

// Each gap is valued as if it were the only one, with the CPU that the larger gaps will leave.
double FillingTable::LogWays(const GridNode& node) const {
  const int whole = node.untouched * steps_per_gpu_;
  double cpu = node.cpu;
  double log_ways = node.copies * LogWays(whole, cpu);
  for (const int gap : node.gaps) {
    // The table ends with a whole GPU, so the largest nodes borrow the row of one GPU fewer.
    const int base = StateOf(whole + gap, 0) < log_ways_.size() ? whole : whole - steps_per_gpu_;
    log_ways += LogWays(base + gap, cpu) - LogWays(base, cpu);
    cpu = std::max(0.0, cpu - gap_cpu_[StateOf(base + gap, static_cast<int>(cpu))] / node.copies);
  }
  return log_ways;
}

}  // namespace pgsim::sim
