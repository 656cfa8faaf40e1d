// One run of the experiment of Weng et al. ("Beware of Fragmentation", USENIX ATC 2023): tasks arrive one by
// one, each is placed or dropped for good, and nothing departs.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/lab/packing/workload.h"

namespace pgsim::sim {

// The trace's tasks as positions in the mix, shuffled, and then extended with copies or cut to the final
// load.
std::vector<int32_t> DrawArrivals(const PackingWorkload& workload, uint64_t seed);

// For each whole percent of load, the percentage of the GPUs that is allocated.
using AllocationCurve = std::array<double, kFinalLoad + 1>;

// Averages allocation over the moments at which load rounds to the same percent.
class CurveRecorder {
 public:
  explicit CurveRecorder(Amount gpus) : gpus_(gpus) {}

  // After each task. `offered` never falls.
  void Record(Amount offered, Amount allocated);
  // Where one task steps over a percent, the allocation before it stands.
  AllocationCurve Finish() const;

 private:
  struct Window {
    int64_t count = 0;
    double sum = 0;
    Amount last = 0;
  };

  Amount gpus_;
  std::array<Window, kFinalLoad + 1> windows_{};
};

struct PackingRun {
  AllocationCurve allocation{};
  int64_t placed = 0;
  int64_t dropped = 0;
};

enum class Scores : uint8_t { kCached, kRecomputed };

// The seed fixes the arrivals and the ranking of nodes, alike for every policy.
PackingRun RunPacking(const PackingWorkload& workload, const Policy& policy, uint64_t seed,
                      Scores scores = Scores::kCached);

}  // namespace pgsim::sim
