// One run of the packing benchmark on Alibaba's traces, which PGSIM_EXTERNAL_DATA must hold in openb/.
// The baseline scores the nodes afresh for every task.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string>

#include "sim/base/status.h"
#include "sim/input/documents/text_file.h"
#include "sim/lab/packing/experiment.h"
#include "sim/lab/policies/registry.h"

namespace pgsim::sim {
namespace {

absl::StatusOr<PackingWorkload> AlibabaWorkload(const std::string& trace) {
  const char* external =
      std::getenv("PGSIM_EXTERNAL_DATA");  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  if (external == nullptr) return absl::NotFoundError("set PGSIM_EXTERNAL_DATA; see docs/packing.md");
  const std::string nodes_file = std::string(external) + "/openb/openb_node_list_gpu_node.csv";
  const std::string tasks_file = std::string(external) + "/openb/openb_pod_list_" + trace + ".csv";
  PGSIM_ASSIGN_OR_RETURN(const std::string node_bytes, ReadFile(nodes_file));
  PGSIM_ASSIGN_OR_RETURN(const std::string task_bytes, ReadFile(tasks_file));
  PGSIM_ASSIGN_OR_RETURN(const std::vector<TraceNode> nodes, ReadTraceNodes(nodes_file, node_bytes));
  PGSIM_ASSIGN_OR_RETURN(const TaskCounts tasks, ReadTaskCounts(tasks_file, task_bytes));
  return MakePackingWorkload(tasks_file, nodes, tasks);
}

// Making the policy is part of the run.
void PackTrace(benchmark::State& state, const char* name, const char* trace, Scores scores) {
  const absl::StatusOr<PackingWorkload> workload = AlibabaWorkload(trace);
  if (!workload.ok()) return state.SkipWithError(MessageOf(workload.status()).c_str());
  uint64_t seed = 0;
  double allocation = 0;
  while (state.KeepRunning()) {
    const auto policy = MakePolicy(name, workload->topology, workload->mix).value();
    allocation += RunPacking(*workload, *policy, ++seed, scores).allocation[kFinalLoad];
  }
  state.counters["alloc130"] = {allocation, benchmark::Counter::kAvgIterations};
}

BENCHMARK_CAPTURE(PackTrace, fgd_baseline, "fgd", "default", Scores::kRecomputed)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PackTrace, fgd, "fgd", "default", Scores::kCached)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PackTrace, lookahead, "lookahead", "default", Scores::kCached)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PackTrace, fgd_gpuspec33, "fgd", "gpuspec33", Scores::kCached)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PackTrace, lookahead_gpuspec33, "lookahead", "gpuspec33", Scores::kCached)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(PackTrace, ray, "ray", "default", Scores::kCached)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace pgsim::sim
