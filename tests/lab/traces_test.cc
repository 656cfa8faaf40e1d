// Reading, generating and scaling traces.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/input/documents/text_file.h"
#include "sim/lab/compare/comparison.h"
#include "sim/lab/compare/generator.h"
#include "sim/lab/compare/trace_tables.h"
#include "tests/lab/comparing.h"

namespace pgsim::sim {
namespace {

Trace TraceFrom(const std::string& table) {
  std::vector<std::string> notes;
  return Must(ReadTraceTable("t.csv", table, notes));
}

TEST(TraceTable, TakesDurationsFromTimesAndSortsByArrival) {
  const Trace trace = TraceFrom(
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time,scheduled_time\n"
      "waited,1500,2,1,460,T4|A10,1700000050,1700000100,1700000070\n"
      "never-ran,1000,0,0,0,,1700000000,1700000010,\n"
      ",1000,0,4,1000,,1700000050,,\n");
  ASSERT_EQ(trace.size(), 3U);
  EXPECT_EQ(std::tuple(trace[0].name, trace[0].arrival, trace[0].duration), std::tuple("never-ran", 0, 10));
  EXPECT_EQ(std::tuple(trace[1].name, trace[1].arrival, trace[1].duration), std::tuple("waited", 50, 30));
  EXPECT_EQ(std::tuple(trace[2].name, trace[2].arrival, trace[2].duration),
            std::tuple("line 4", 50, std::nullopt));
  EXPECT_EQ(trace[1].bundles.resources, (Quantities{{"CPU", 1.5}, {"GPU", 0.46}, {"memory", 2 << 20}}));
  EXPECT_EQ(trace[1].selector, (Labels{{"ray.io/accelerator-type", "in(T4,A10)"}}));
}

TEST(TraceTable, ReadsASpreadsheetsSpellingAsThePlainOne) {
  const std::string saved =
      "\xef\xbb\xbfOur jobs\r\n\r\nStrategy;Num "
      "bundles;Arrival;Duration;GPU_MILLI;num_gpu;memory_mib;cpu_milli\r\n"
      ";;0;100;1000;1;0;1000\r\npack;1;10,0;100;1000;1;0;1000\r\nStrict pack;2;20;50;1000;1;0;1000\r\n"
      "PACK;3;120;10;1000;1;0;1000\r\n;;;;;;;\r\n";
  EXPECT_EQ(Compare({}, {}, Replaying(saved)).json, CompareGangs(kFourGangs).json);
}

TEST(TraceTable, KeepsEachBundleOfAGangToItsGpuModels) {
  const CompareResult result = Compare(
      {}, {},
      Replaying("creation_time,duration,bundles,strategy,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n"
                "0,5,2,SPREAD,0,0,1,1000,T4\n0,5,2,SPREAD,0,0,1,1000,T4|V100\n",
                "cpu_milli,memory_mib,gpu,model\n0,0,2,T4\n0,0,2,A10\n"));
  EXPECT_EQ(FiguresIn(result, {"nodes_spanned", "wait_max"}), "1 5");
}

TEST(TraceTable, SaysWhatItAssumesOfMissingColumns) {
  EXPECT_THAT(
      Compare({}, {}, Replaying("arrival,duration,cpu_milli,memory_mib,num_gpu,gpu_milli\n0,1,1000,0,0,0\n"))
          .notes,
      testing::ElementsAre("t.csv has no column bundles, so each row is a group of one bundle"));
}

TEST(TraceTable, NamesThePlaceAndCauseOfAFault) {
  const std::string times = "creation_time,deletion_time,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";
  const std::string gangs = kGangHeader;
  const std::pair<std::string, std::string> cases[] = {
      {gangs + "a,0,1,0,PACK,1,0,0,0\n", "t.csv:2:7: bundles: \"0\" is out of range"},
      {gangs + "a,0,1,1,PAKC,1,0,0,0\n",
       "t.csv:2:9: strategy: expected PACK, SPREAD, STRICT_PACK or STRICT_SPREAD"},
      {gangs + "a,,1,1,PACK,1,0,0,0\n", "t.csv:2:3: creation_time: a number is missing"},
      {gangs + "a,2024-01-02,1,1,PACK,1,0,0,0\n", "t.csv:2:3: creation_time: "},
      {gangs + "a,0,-1,1,PACK,1,0,0,0\n", "t.csv:2:5: duration: \"-1\" is out of range"},
      {gangs + "a,0,1,1,PACK,0,0,0,0\n", "asks for no CPU, memory or GPU"},
      {gangs + "a,0,1,3000000,PACK,1,0,0,0\nb,0,1,3000000,PACK,1,0,0,0\n",
       "t.csv:3:7: bundles: more than the limit"},
      {gangs + "a,0,1,1,PACK,1,0,0,0\nb,2000000000,1,1,PACK,1,0,0,0\n", "after the first arrival, on line 2"},
      {times + "9,8,1,0,0,0,\n", "t.csv:2:3: deletion_time: it is before the creation_time"},
      {times + "0,1,1,0,1,1000,a)b\n", "t.csv:2:16: gpu_spec: "},
      {"cpu_milli,memory_mib,num_gpu,gpu_milli\n1,0,0,0\n", "t.csv: a replay needs the column creation_time"},
      {"arrival,cpu_milli,memory_mib,num_gpu,gpu_milli\n0,1,0,0,0\n", "the column duration or deletion_time"},
  };
  for (const auto& [table, message] : cases) {
    const CompareResult result = Compare({}, {}, Replaying(table));
    EXPECT_THAT(result.errors, testing::ElementsAre(testing::HasSubstr(message)));
    EXPECT_EQ(result.status, Status::kBadInput);
  }
}

TEST(TraceTable, ReadsTheProductionTrace) {
  const char* folder = std::getenv("PGSIM_EXTERNAL_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) GTEST_SKIP() << "PGSIM_EXTERNAL_DATA is not set";
  const Trace trace = TraceFrom(Must(ReadFile(absl::StrCat(folder, "/openb/openb_pod_list_default.csv"))));
  double gpus = 0;
  for (const TraceGroup& group : trace) gpus += QuantityIn(group.bundles.resources, "GPU");
  EXPECT_EQ(trace.size(), 8152U);
  EXPECT_NEAR(gpus, 6086.8, 1e-6);
}

TEST(OfferedLoad, IsReachedByMovingArrivalsAlone) {
  Trace trace = TraceFrom(absl::StrCat(kGangHeader, kFourGangs));
  // 300 GPU-seconds on 4 GPUs are 25% of 300 s.
  ASSERT_TRUE(ScaleToLoad(25, 4, trace).ok());
  EXPECT_NEAR(trace[1].arrival, 25, 1e-6);
  EXPECT_NEAR(trace[3].arrival, 300, 1e-6);
  EXPECT_EQ(trace[2].duration, 50);
}

TEST(OfferedLoad, SaysHowFarItCanGo) {
  Trace trace = TraceFrom(absl::StrCat(kGangHeader, kFourGangs));
  // With nothing leaving: (1 + 11/12 + 2 * 10/12) / 4.
  EXPECT_THAT(MessageOf(ScaleToLoad(90, 4, trace)), testing::HasSubstr("at most 89.5%"));
  EXPECT_THAT(MessageOf(ScaleToLoad(90, 0, trace)), testing::HasSubstr("no GPUs"));
  trace[0].duration.reset();
  EXPECT_THAT(MessageOf(ScaleToLoad(10, 4, trace)), testing::HasSubstr("slowly"));
  trace.resize(1);
  EXPECT_THAT(MessageOf(ScaleToLoad(10, 4, trace)), testing::HasSubstr("the same time"));
}

TEST(TraceGenerator, DrawsEveryStrategyAtTheLoadAskedFor) {
  const Trace trace = Must(GenerateTrace(ExampleNodes(), {.groups = 500, .load = 70}));
  std::set<Strategy> strategies;
  for (const TraceGroup& group : trace) strategies.insert(group.strategy);
  EXPECT_EQ(trace.size(), 500U);
  EXPECT_EQ(strategies.size(), 4U);
  EXPECT_NEAR(OfferedLoad(trace, 256).value_or(0), 70, 0.05);
  EXPECT_NE(TraceAsCsv(trace),
            TraceAsCsv(Must(GenerateTrace(ExampleNodes(), {.groups = 500, .load = 70, .seed = 2}))));
}

TEST(TraceGenerator, SizesEveryGroupToFitAnOddCluster) {
  for (const char* nodes : {"3000,100,1\n", "0,0,3\n", "64000,9000,8\n1000,0,0\n2500,777,2\n2500,777,2\n"}) {
    const Source table{"n.csv", absl::StrCat("cpu_milli,memory_mib,gpu\n", nodes)};
    const CompareOptions compare{
        .policies = {"ray"}, .seeds = 1, .generate = 100, .nodes = table, .load = 30};
    EXPECT_EQ(FiguresIn(Compare({}, {}, compare), {"placed"}), "100") << nodes;
  }
}

TEST(TraceGenerator, WritesAWorkloadThatReplaysTheSame) {
  const Source nodes{"n.csv", "cpu_milli,memory_mib,gpu\n30000,5000,4\n30000,5000,4\n7000,999,2\n"};
  const CompareResult generated =
      Compare({}, {}, {.policies = {"best-fit"}, .seeds = 2, .generate = 60, .nodes = nodes});
  ASSERT_EQ(generated.workload.size(), 2U);
  CompareOptions again = Replaying(generated.workload[1].content, generated.workload[0].content);
  again.tasks = Source{"generated", generated.workload[1].content};
  EXPECT_EQ(Compare({}, {}, again).json, generated.json);
  EXPECT_NE(FiguresIn(generated, {"wait_max"}), "0");
}

TEST(TraceReplay, StopsWhereTheBacklogWouldTakeTooLong) {
  const Workload workload = WorkloadOf(TraceFrom(absl::StrCat(kGangHeader, kFourGangs)),
                                       {.nodes = Must(ReadNodeTable("n.csv", kTwoSmallNodes))});
  EXPECT_THAT(MessageOf(ComparePolicies(workload, {.policies = {"ray"}, .most_failed_attempts = 1}).status()),
              testing::HasSubstr("too many groups wait"));
}

}  // namespace
}  // namespace pgsim::sim
