#include "sim/lab/packing/experiment.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "sim/input/documents/text_file.h"
#include "sim/lab/policies/fgd.h"
#include "sim/lab/policies/registry.h"
#include "tests/lab/small_trace.h"

namespace pgsim::sim::packing_tests {
namespace {

Amount GpuDemandOf(const PackingWorkload& workload, const std::vector<int32_t>& tasks) {
  Amount demand = 0;
  for (const int32_t shape : tasks) demand += AmountIn(workload.mix[shape].shape.demand, kGpu);
  return demand;
}

double MeanFinalAllocation(const PackingWorkload& workload, const std::string& name, int seeds) {
  const auto policy = MakePolicy(name, workload.topology, workload.mix).value();
  double sum = 0;
  for (int seed = 1; seed <= seeds; ++seed) sum += RunPacking(workload, *policy, seed).allocation[kFinalLoad];
  return sum / seeds;
}

TEST(PackingArrivals, ShortTraceComesWholeAndThenCopies) {
  const PackingWorkload workload = WorkloadOf(SmallNodes(), SmallTasks());
  const std::vector<int32_t> tasks = DrawArrivals(workload, 1);
  for (int32_t shape = 0; shape < std::ssize(workload.mix); ++shape)
    EXPECT_EQ(std::count(tasks.begin(), tasks.begin() + 119, shape), workload.mix[shape].count);
  EXPECT_GT(GpuDemandOf(workload, tasks), workload.gpus * 13 / 10 - kUnit);
  EXPECT_LE(GpuDemandOf(workload, tasks), workload.gpus * 13 / 10 + 3 * kUnit);
  EXPECT_NE(tasks, DrawArrivals(workload, 2));
}

TEST(PackingArrivals, LongTraceIsCut) {
  const PackingWorkload workload = WorkloadOf("cpu_milli,memory_mib,gpu\n1,1,20", SmallTasks());
  EXPECT_LE(GpuDemandOf(workload, DrawArrivals(workload, 1)), 26 * kUnit);
  EXPECT_GT(GpuDemandOf(workload, DrawArrivals(workload, 1)), 22 * kUnit);
}

TEST(PackingCurve, AveragesEachPercentWithHalvesToEven) {
  CurveRecorder recorder(1000);
  recorder.Record(994, 900);
  recorder.Record(995, 910);
  recorder.Record(1005, 930);
  recorder.Record(1006, 940);
  recorder.Record(1010, 960);
  recorder.Record(1400, 990);
  const AllocationCurve curve = recorder.Finish();
  EXPECT_EQ(std::vector(curve.begin() + 98, curve.begin() + 103), (std::vector<double>{0, 90, 92, 95, 96}));
  EXPECT_EQ(curve[kFinalLoad], 96);
}

TEST(PackingRuns, DoNotDependOnTheCache) {
  const PackingWorkload workload = WorkloadOf(SmallNodes(), SmallTasks());
  for (const std::string& name : PolicyNames()) {
    const auto policy = MakePolicy(name, workload.topology, workload.mix).value();
    const PackingRun run = RunPacking(workload, *policy, 5);
    EXPECT_EQ(run.allocation, RunPacking(workload, *policy, 5, Scores::kRecomputed).allocation) << name;
    EXPECT_EQ(run.placed + run.dropped, std::ssize(DrawArrivals(workload, 5))) << name;
  }
}

TEST(PackingRuns, InformedPoliciesPackMore) {
  const PackingWorkload workload = WorkloadOf(SmallNodes(), SmallTasks());
  const double fgd = MeanFinalAllocation(workload, "fgd", 10);
  EXPECT_GT(fgd, MeanFinalAllocation(workload, "random", 10) + 2);
  EXPECT_GT(MeanFinalAllocation(workload, "lookahead", 10), fgd + 0.5);
}

// Fragmentation in the paper's words, one typical shape and one GPU at a time.
double PlainFragmentation(const Topology& topology, const std::vector<TypicalShape>& typical,
                          const NodeSketch& node) {
  double weighted = 0;
  double all = 0;
  for (const TypicalShape& shape : typical) {
    Amount with_room = 0;
    Amount too_small = 0;
    for (const Amount free : node.gpus()) {
      with_room += free >= shape.per_gpu ? 1 : 0;
      too_small += free < shape.per_gpu ? free : 0;
    }
    const bool can_use = shape.gpus > 0 && topology.filters[shape.filter].admits[node.type()] &&
                         node.Free(kCpu) >= shape.cpu && with_room >= shape.gpus;
    weighted += static_cast<double>(shape.count) * ToDouble(can_use ? too_small : node.Free(kGpu));
    all += static_cast<double>(shape.count);
  }
  return weighted / all;
}

TEST(Fgd, ScoresAsThePaperDefinesIt) {
  const PackingWorkload workload = WorkloadOf(SmallNodes(), SmallTasks());
  const std::vector<TypicalShape> typical = TypicalShapes(workload.mix);
  ASSERT_EQ(typical.size(), 8);
  const std::unique_ptr<Scorer> scorer = MakeFgd(workload.topology, workload.mix);
  std::set<double> scores;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    NodeSketch node(workload.topology, static_cast<TypeId>(seed % workload.topology.types.size()));
    for (const int32_t shape : DrawArrivals(workload, seed)) {
      const Demand& demand = workload.mix[shape].shape.demand;
      if (!node.Fits(demand)) continue;
      const NodeSketch before = node;
      node.Take(demand);
      const double gain = PlainFragmentation(workload.topology, typical, before) -
                          PlainFragmentation(workload.topology, typical, node);
      const double score = scorer->Score({demand, before, node, scorer->Loss(before)});
      EXPECT_EQ(score, std::floor(100 / (1 + std::exp(-gain)) + 1e-9));
      scores.insert(score);
    }
  }
  EXPECT_GT(scores.size(), 15);
}

// Alibaba's trace is not part of the project.
TEST(AlibabaTrace, GivesThePublishedFigures) {
  const char* external =
      std::getenv("PGSIM_EXTERNAL_DATA");  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
  const std::string folder = absl::StrCat(external == nullptr ? "" : external, "/openb/");
  if (external == nullptr || !std::filesystem::exists(folder))
    GTEST_SKIP() << "PGSIM_EXTERNAL_DATA has no openb/";
  const PackingWorkload workload = WorkloadOf(ReadFile(folder + "openb_node_list_gpu_node.csv").value(),
                                              ReadFile(folder + "openb_pod_list_default.csv").value());
  EXPECT_EQ(workload.gpus, 6212 * kUnit);
  EXPECT_EQ(TypicalShapes(workload.mix).size(), 35);
  EXPECT_NEAR(MeanFinalAllocation(workload, "fgd", 3), 95.391, 0.3);
  EXPECT_NEAR(MeanFinalAllocation(workload, "best-fit", 3), 93.076, 0.3);
  EXPECT_GT(MeanFinalAllocation(workload, "lookahead", 3), 96.2);
}

}  // namespace
}  // namespace pgsim::sim::packing_tests
