// Runs one workload under several policies and seeds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/lab/compare/figures.h"
#include "sim/lab/compare/trace.h"

namespace pgsim::sim {

// Has the policy of that name place the scenario's bundles.
void UsePolicy(const std::string& name, Scenario& scenario);

struct Workload {
  Scenario scenario;
  // Only for a trace.
  std::optional<double> last_arrival;
  std::optional<double> offered_load;
};

// The trace on the nodes of `cluster`, which keeps its starting size.
Workload WorkloadOf(const Trace& trace, Scenario cluster);

struct Contest {
  std::vector<std::string> policies;  // The first is the one that the others are held against.
  uint64_t first_seed = 1;
  int seeds = 1;
  int threads = 0;
  // Waiting groups are tried again at every change, so a backlog costs its square. One run may fail this
  // often.
  int64_t most_failed_attempts = 20'000'000;
};

struct PolicyRuns {
  std::string policy;
  std::vector<Figures> runs;  // For each seed.
  LoadCurve curve;
  std::optional<int> passed;  // Runs whose verdict is `pass`; not for a trace.
};

struct PolicyComparison {
  std::string name;
  int64_t nodes = 0;  // At the start.
  double gpus = 0;
  std::optional<double> offered_load;
  uint64_t first_seed = 1;
  std::vector<PolicyRuns> policies;
  std::vector<std::string> never_placed;  // The groups that every run asked for and none placed.
  bool reached_horizon = false;
};

// Calls `on_run` on this thread for each finished run.
absl::StatusOr<PolicyComparison> ComparePolicies(
    const Workload& workload, const Contest& contest, const std::function<void()>& on_run = [] {});

}  // namespace pgsim::sim
