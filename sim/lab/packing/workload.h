// A cluster and a trace in the model's terms, ready for any number of runs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/tables/trace_rows.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

// The GPU demand that a run offers, in percent of the cluster's GPUs.
inline constexpr int kFinalLoad = 130;

// The tasks of a trace, without their order.
struct TaskCounts {
  std::map<TraceTask, int64_t> counts;
  bool has_gangs = false;  // Whether a row stood for several tasks.
};

absl::StatusOr<TaskCounts> ReadTaskCounts(const std::string& file, std::string bytes);

struct PackingWorkload {
  Topology topology;
  Mix mix;  // Each shape once.
  Amount gpus = 0;
  // What the user should know about how the input was taken.
  std::vector<std::string> notes;
};

// Fails if no run could reach the final load. `file` names the trace in messages.
absl::StatusOr<PackingWorkload> MakePackingWorkload(const std::string& file,
                                                    const std::vector<TraceNode>& nodes,
                                                    const TaskCounts& tasks);

}  // namespace pgsim::sim
