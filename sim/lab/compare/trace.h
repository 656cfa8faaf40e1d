// A workload as a list of placement groups that arrive, run for a while and leave.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

// Each becomes five steps of a scenario.
inline constexpr int64_t kMaxTraceGroups = 100'000;
inline constexpr double kBytesPerMib = 1 << 20;

struct TraceGroup {
  std::string name;
  BundleSpec bundles;
  Strategy strategy = Strategy::kPack;
  Labels selector;
  double arrival = 0;              // In seconds after the first group's.
  std::optional<double> duration;  // From when it is placed. Without one it never leaves.
  SourceLocation location;
};

// In order of arrival, and never empty.
using Trace = std::vector<TraceGroup>;

double CountGpus(const std::vector<NodeSpec>& nodes);

// The percentage of `gpus` that would be held, on average from the first arrival to the last, if no group
// ever waited. Nothing if there are no GPUs, or all groups arrive together.
std::optional<double> OfferedLoad(const Trace& trace, double gpus);

// Stretches or squeezes the time between arrivals until the offered load is `percent`.
absl::Status ScaleToLoad(double percent, double gpus, Trace& trace);

// Adds one job for each group, which asks for it, waits, holds it for its duration and ends. The group's
// name is the description of its step.
void AppendJobs(const Trace& trace, Scenario& scenario);

}  // namespace pgsim::sim
