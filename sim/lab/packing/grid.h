// Runs every policy on every trace with every seed, on all cores.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/lab/packing/experiment.h"

namespace pgsim::sim {

struct PackingTrace {
  std::string name;
  PackingWorkload workload;
};

struct PackingGrid {
  std::vector<PackingTrace> traces;
  std::vector<std::string> policies;  // Names that the registry knows.
  uint64_t first_seed = 1;
  int64_t seeds = 1;
  bool has_row_per_seed = false;

  int64_t seeds_per_row() const { return has_row_per_seed ? 1 : seeds; }
  int64_t run_count() const { return std::ssize(traces) * std::ssize(policies) * seeds; }
  int64_t row_count() const { return run_count() / seeds_per_row(); }
};

// Of allocation in percent, over seeds.
struct MeanAndDeviation {
  double mean = 0;
  std::optional<double> deviation;  // Of the sample; there is none for one seed.
};

struct PackingRow {
  int64_t index = 0;  // In the whole grid, by trace, then policy, then seed.
  std::string trace;
  std::string policy;
  uint64_t first_seed = 0;
  int64_t seeds = 0;
  MeanAndDeviation at_100;
  MeanAndDeviation at_130;
  // Means over the seeds.
  double placed = 0;
  double dropped = 0;
  AllocationCurve allocation{};
};

// Delivers the rows from `first` to before `end` in order, on the calling thread, until `deliver` returns
// false.
void RunPackingGrid(const PackingGrid& grid, int64_t first, int64_t end, int threads,
                    const std::function<bool(const PackingRow&)>& deliver);

}  // namespace pgsim::sim
