#include "sim/base/status.h"
#include "sim/clusters/instance_types.h"
#include "sim/packing/trace.h"
#include "tests/fuzz/targets.h"

namespace pgsim::sim {

void FuzzCsv(const std::string& bytes) {
  const std::string file = "f.csv";
  static const auto* const kBuiltIn = new InstanceTypes();
  IsAccepted(InstanceTypes(*kBuiltIn).AddCsv(file, bytes), file);
  if (const auto nodes = ReadTraceNodes(file, bytes); IsAccepted(nodes.status(), file)) {
    for (const TraceNode& node : *nodes) {
      for (const Need& need : node.Totals()) Require(need.amount >= 0, "no total is negative");
    }
  }
  const auto read_task = [](const TableRow& row) -> absl::Status {
    PGSIM_ASSIGN_OR_RETURN(const TraceTask task, ReadTraceTask(row));
    for (const Need& need : task.ToDemand()) Require(need.amount >= 0, "no demand is negative");
    return absl::OkStatus();
  };
  IsAccepted(ReadTable(file, bytes, TraceTaskColumns(), read_task), file);
}

}  // namespace pgsim::sim
