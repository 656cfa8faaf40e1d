#include "sim/lab/packing/grid.h"

#include <cmath>
#include <memory>
#include <mutex>

#include "sim/base/parallel.h"
#include "sim/lab/policies/registry.h"

namespace pgsim::sim {
namespace {

// One policy on one trace. The first run to need the policy makes it.
struct PackingCell {
  std::once_flag made;
  std::shared_ptr<const Policy> policy;
};

MeanAndDeviation AllocationAt(const std::vector<PackingRun>& runs, int load) {
  const auto count = static_cast<double>(runs.size());
  double sum = 0;
  for (const PackingRun& run : runs) sum += run.allocation[load];
  const double mean = sum / count;
  if (runs.size() == 1) return {mean};
  double squares = 0;
  for (const PackingRun& run : runs) squares += (run.allocation[load] - mean) * (run.allocation[load] - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

PackingRow RowOfRuns(const PackingGrid& grid, int64_t index, const std::vector<PackingRun>& runs) {
  const int64_t first_run = index * grid.seeds_per_row();
  const int64_t cell = first_run / grid.seeds;
  PackingRow row{.index = index,
                 .trace = grid.traces[cell / std::ssize(grid.policies)].name,
                 .policy = grid.policies[cell % std::ssize(grid.policies)],
                 .first_seed = grid.first_seed + first_run % grid.seeds,
                 .seeds = std::ssize(runs),
                 .at_100 = AllocationAt(runs, 100),
                 .at_130 = AllocationAt(runs, kFinalLoad)};
  for (int load = 0; load <= kFinalLoad; ++load) row.allocation[load] = AllocationAt(runs, load).mean;
  for (const PackingRun& run : runs) {
    row.placed += static_cast<double>(run.placed) / static_cast<double>(runs.size());
    row.dropped += static_cast<double>(run.dropped) / static_cast<double>(runs.size());
  }
  return row;
}

}  // namespace

void RunPackingGrid(const PackingGrid& grid, int64_t first, int64_t end, int threads,
                    const std::function<bool(const PackingRow&)>& deliver) {
  const size_t first_run = first * grid.seeds_per_row();
  std::vector<PackingCell> cells(grid.traces.size() * grid.policies.size());
  std::vector<std::unique_ptr<PackingRun>> finished((end - first) * grid.seeds_per_row());
  const auto work = [&](size_t position) {
    const size_t run = first_run + position;
    const size_t index = run / grid.seeds;
    const PackingWorkload& workload = grid.traces[index / grid.policies.size()].workload;
    PackingCell& cell = cells[index];
    std::call_once(cell.made, [&] {
      cell.policy =
          MakePolicy(grid.policies[index % grid.policies.size()], workload.topology, workload.mix).value();
    });
    finished[position] =
        std::make_unique<PackingRun>(RunPacking(workload, *cell.policy, grid.first_seed + run % grid.seeds));
  };
  std::vector<PackingRun> runs;
  ForEachInOrder(finished.size(), threads, work, [&](size_t position) {
    const size_t run = first_run + position;
    runs.push_back(*finished[position]);
    finished[position].reset();
    if ((run + 1) % grid.seeds == 0) cells[run / grid.seeds].policy.reset();
    if (std::ssize(runs) < grid.seeds_per_row()) return true;
    const PackingRow row = RowOfRuns(grid, static_cast<int64_t>(run) / grid.seeds_per_row(), runs);
    runs.clear();
    return deliver(row);
  });
}

}  // namespace pgsim::sim
