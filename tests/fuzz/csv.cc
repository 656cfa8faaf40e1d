#include "sim/input/clusters/instance_types.h"
#include "sim/lab/compare/trace_tables.h"
#include "sim/lab/packing/workload.h"
#include "tests/fuzz/targets.h"

namespace pgsim::sim {

void FuzzCsv(const std::string& bytes) {
  const std::string file = "f.csv";
  static const auto* const kBuiltIn = new InstanceTypes();
  IsAccepted(InstanceTypes(*kBuiltIn).AddCsv(file, bytes), file);

  if (const auto nodes = ReadNodeTable(file, bytes); IsAccepted(nodes.status(), file)) {
    for (const NodeSpec& node : *nodes) {
      for (const auto& [name, total] : node.resources) Require(total >= 0, "no total is negative");
    }
  }
  if (const auto tasks = ReadTaskCounts(file, bytes); IsAccepted(tasks.status(), file)) {
    for (const auto& [task, count] : tasks->counts) {
      for (const Need& need : task.ToDemand()) Require(need.amount >= 0, "no demand is negative");
    }
    IsAccepted(MakePackingWorkload(file, {{"a", 8000, 4096, 2, "T4"}}, *tasks).status(), file);
  }
  std::vector<std::string> notes;
  IsAccepted(ReadTraceTable(file, bytes, notes).status(), file);
}

}  // namespace pgsim::sim
