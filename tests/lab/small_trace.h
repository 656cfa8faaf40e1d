// A made-up trace, small enough for a test.
#pragma once

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/lab/packing/workload.h"

namespace pgsim::sim::packing_tests {

inline std::string SmallNodes() {
  std::string text = "sn,cpu_milli,memory_mib,gpu,model\n";
  for (int node = 0; node < 24; ++node)
    absl::StrAppend(&text, "n", node,
                    node % 3 == 0   ? ",64000,262144,2,T4\n"
                    : node % 8 == 1 ? ",24000,131072,4,V100\n"
                                    : ",80000,393216,8,A100\n");
  return text;
}

inline std::string SmallTasks() {
  const std::pair<int, const char*> rows[] = {
      {30, "10000,32768,1,1000,"}, {14, "3000,8192,1,1000,"}, {8, "20000,65536,1,1000,"},
      {16, "3000,4096,1,700,"},    {18, "9000,16384,1,450,"}, {12, "4000,8192,1,300,"},
      {5, "2000,4096,1,150,T4"},   {13, "12000,16384,0,0,"},  {2, "40000,131072,4,1000,A100|V100"},
      {1, "1000,1024,1,50,"}};
  std::string text = "cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";
  for (const auto& [count, row] : rows) {
    for (int copy = 0; copy < count; ++copy) absl::StrAppend(&text, row, "\n");
  }
  return text;
}

inline PackingWorkload WorkloadOf(const std::string& nodes, const std::string& tasks) {
  return MakePackingWorkload("tasks", ReadTraceNodes("nodes", nodes).value(),
                             ReadTaskCounts("tasks", tasks).value())
      .value();
}

}  // namespace pgsim::sim::packing_tests
