// Tables of nodes and of tasks, with the columns of Alibaba's 2023 GPU trace.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/input/tables/table_reader.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

struct TraceNode {
  std::string name;  // May be empty.
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int64_t gpus = 0;
  std::string model;  // May be empty.

  Demand Totals() const;
};

struct TraceTask {
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int64_t gpus = 0;
  int64_t gpu_milli = 0;  // Of each GPU.
  // The models that it accepts, as listed. Empty if any will do.
  std::vector<std::string> models;

  Demand ToDemand() const;
  friend auto operator<=>(const TraceTask&, const TraceTask&) = default;
};

// `bytes` are those of the file.
absl::StatusOr<std::vector<TraceNode>> ReadTraceNodes(const std::string& file, std::string bytes);

// For ReadTable, to which a caller may add columns of its own.
std::vector<CsvColumn> TraceTaskColumns();
absl::StatusOr<TraceTask> ReadTraceTask(const TableRow& row);

}  // namespace pgsim::sim
