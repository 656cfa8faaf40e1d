// Each figure, on cases small enough to work out by hand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "sim/lab/compare/meter.h"
#include "tests/lab/comparing.h"
#include "tests/support/random_scenario.h"

namespace pgsim::sim {
namespace {

std::string OnTwoNodes(const std::string& steps, const std::string& more = "") {
  return absl::StrCat(R"({"nodes": [{"name": "n", "count": 2, "resources": {"CPU": 8, "GPU": 2}}], )", more,
                      R"("steps": [)", steps, "]}");
}

TEST(CompareFigures, FollowATraceUnderRay) {
  const CompareResult result = CompareGangs(kFourGangs);
  EXPECT_EQ(FiguresIn(result, {"groups", "placed", "placed_at_once"}), "4 4 2");
  // c waits from 20 to 100, and d from 120 to 150.
  EXPECT_EQ(FiguresIn(result, {"wait_mean", "wait_p95", "wait_max", "end_time"}), "27.5 80 80 160");
  // c has one node and d two. a and b are no gangs.
  EXPECT_EQ(FiguresIn(result, {"nodes_spanned"}), "1.5");
  // Of 120 s, two GPUs were stranded for 80. Of 480 GPU-seconds, 100 + 100 + 2 * 20 were held.
  EXPECT_EQ(FiguresIn(result, {"stranded_gpus", "allocation"}), "1.333333 50");
  EXPECT_EQ(FiguresIn(result, {"curve"}), R"([{"load":25,"allocation":25},{"load":50,"allocation":50},)"
                                          R"({"load":100,"allocation":50},{"load":125,"allocation":50}])");
}

TEST(CompareFigures, FollowTheSameTraceUnderBestFit) {
  const CompareResult result = CompareGangs(kFourGangs);
  EXPECT_EQ(FiguresIn(result, {"placed_at_once", "wait_max", "stranded_gpus", "allocation", "end_time"}, "1"),
            "4 0 0 62.5 130");
  // With no waiting, all that is offered is allocated.
  EXPECT_EQ(At(JsonOfComparison(result), "offered_load").number, 62.5);
}

TEST(CompareFigures, The95thPercentileIsTheNearestRank) {
  // Each takes the whole cluster for a second, so they wait 0, 1, ... 20 s in some order.
  std::string rows;
  for (int i = 0; i < 21; ++i) rows += "g,0,1,4,PACK,0,0,1,1000\n";
  // All arrive together, so the means are over the whole run. A full cluster strands nothing.
  EXPECT_EQ(
      FiguresIn(CompareGangs(rows), {"wait_mean", "wait_p95", "wait_max", "allocation", "stranded_gpus"}),
      "10 19 20 100 0");
}

TEST(CompareFigures, StrandedGpusAreOnlyThoseThatWaitingGroupsCouldTake) {
  // One GPU is free on each node. Only one of the pairs could have both, and the triple could not.
  const CompareResult result = CompareGangs(
      "held,0,,2,STRICT_SPREAD,0,0,1,1000\ntriple,0,,3,PACK,0,0,1,1000\n"
      "pair,0,,1,PACK,0,0,2,1000\npair,0,,1,PACK,0,0,2,1000\n");
  EXPECT_EQ(FiguresIn(result, {"groups", "placed", "stranded_gpus", "allocation"}), "4 1 2 50");
}

TEST(CompareFigures, GpusAreStrandedByALackOfCpuAndByLeftoversOnDevices) {
  EXPECT_EQ(
      FiguresIn(CompareGangs("cpus,0,,2,PACK,8000,0,0,0\ng,0,,1,PACK,1000,0,1,1000\n"), {"stranded_gpus"}),
      "1");
  EXPECT_EQ(FiguresIn(CompareGangs("most,0,,4,SPREAD,0,0,1,750\nhalf,0,,1,PACK,0,0,1,500\n"),
                      {"stranded_gpus", "allocation"}, "1"),
            "0.5 75");
}

TEST(CompareFigures, AGroupThatNoNodeCouldHoldIsNeitherLoadNorStranded) {
  const CompareResult result = CompareGangs("huge,0,5,3,STRICT_PACK,0,0,1,1000\n");
  EXPECT_EQ(FiguresIn(result, {"groups", "placed", "wait_mean", "nodes_spanned", "stranded_gpus", "curve"}),
            R"(1 0 null null 0 [{"load":0,"allocation":0}])");
  EXPECT_THAT(result.text, testing::HasSubstr("No policy placed 1 group: huge."));
}

TEST(CompareFigures, ADepartureMakesRoomForAnArrivalAtTheSameTime) {
  EXPECT_EQ(FiguresIn(CompareGangs("a,0,10,4,PACK,0,0,1,1000\nb,10,10,4,PACK,0,0,1,1000\n"),
                      {"placed_at_once", "curve"}),
            R"(2 [{"load":100,"allocation":100}])");
}

TEST(CompareFigures, AScenarioCountsWorkOutsideGroupsAndOnlyNodesThatAreUp) {
  // 1 of 4 GPUs for 10 s, none of 4 for 10 s, and then 2 of 2 for 10 s.
  const CompareResult result = CompareScenario(OnTwoNodes(R"(
      {"op": "task", "name": "t", "num_gpus": 1, "duration": 10}, {"op": "advance", "seconds": 20},
      {"op": "kill_node", "name": "n-1"},
      {"op": "placement_group", "name": "pg", "bundles": [{"GPU": 2}]}, {"op": "advance", "seconds": 10})"));
  EXPECT_EQ(FiguresIn(result, {"groups", "allocation", "end_time", "passed"}), "1 30 30 2");
}

TEST(CompareFigures, AGroupThatLosesBundlesIsPlacedOnceAndWaitsForTheRest) {
  const std::string lost = R"(
      {"op": "placement_group", "name": "pg", "strategy": "STRICT_SPREAD", "bundles": [{"GPU": 1}, {"GPU": 1}]},
      {"op": "add_node", "name": "spare", "resources": {"CPU": 1, "GPU": 1}},
      {"op": "actor", "name": "a", "num_gpus": 1, "num_cpus": 1,
       "scheduling_strategy": {"node_id": "spare", "soft": false}},
      {"op": "kill_node", "name": "n-1"})";
  // The one free GPU is beside the surviving bundle.
  EXPECT_EQ(FiguresIn(CompareScenario(OnTwoNodes(lost)), {"placed", "stranded_gpus", "passed"}), "1 1 0");
  EXPECT_EQ(FiguresIn(CompareScenario(OnTwoNodes(lost + R"(, {"op": "advance", "seconds": 5},
                {"op": "kill_actor", "name": "a"})")),
                      {"groups", "placed", "wait_max", "passed"}),
            "1 1 0 2");
}

TEST(CompareFigures, AGroupThatTheClusterStartsWithOnlyHoldsGpus) {
  const CompareResult result = CompareScenario(OnTwoNodes(
      R"({"op": "placement_group", "name": "old", "bundles": [{"GPU": 1}], "bundle_nodes": ["n-0"]})"));
  EXPECT_EQ(FiguresIn(result, {"groups", "placed", "allocation"}), "0 0 25");
}

TEST(CompareFigures, EndAtTheHorizon) {
  const CompareResult result = CompareScenario(
      OnTwoNodes(R"({"op": "task", "name": "t", "num_gpus": 1, "duration": 100})", R"("horizon": 7, )"));
  EXPECT_EQ(FiguresIn(result, {"allocation", "end_time"}), "25 7");
  EXPECT_THAT(result.text, testing::HasSubstr("horizon"));
}

TEST(CompareFigures, AClusterWithoutGpusHasNoAllocation) {
  const CompareResult result = Compare({}, {},
                                       Replaying(absl::StrCat(kGangHeader, "a,0,1,1,PACK,1000,0,0,0\n"),
                                                 "cpu_milli,memory_mib,gpu\n1000,0,0\n"));
  EXPECT_EQ(FiguresIn(result, {"placed", "allocation", "stranded_gpus", "curve"}), "1 null null []");
}

TEST(LoadCurve, AveragesWithinBandsAndCapsTheLoad) {
  LoadCurve curve;
  for (const LoadPoint sample : {LoadPoint{80, 70}, {84, 80}, {85, 85}, {400, 90}}) curve.Add(sample);
  LoadCurve other;
  other.Add(LoadPoint{150, 100});
  curve.Add(other);
  EXPECT_THAT(curve.Points(), testing::ElementsAre(testing::FieldsAre(82, 75), testing::FieldsAre(85, 85),
                                                   testing::FieldsAre(150, 95)));
}

// The meter recounts only the nodes that changed. This counts them all.
class Recounter final : public Observer {
 public:
  explicit Recounter(const Program& program) : meter_(program) {}

  void OnNotice(const World& world, const Notice& notice) override { meter_.OnNotice(world, notice); }
  void OnRest(const World& world) override {
    meter_.OnRest(world);
    double total = 0;
    double free = 0;
    for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
      if (!world.cluster.IsUp(node)) continue;
      total += static_cast<double>(world.cluster.Total(node, kGpu));
      free += static_cast<double>(world.cluster.Free(node, kGpu));
    }
    if (meter_.levels().total != total || meter_.levels().held != total - free)
      fault_ = "the GPU counts differ";
  }
  const std::string& fault() const { return fault_; }

 private:
  Meter meter_;
  std::string fault_;
};

TEST(Meter, AgreesWithAFullRecountAtEveryRest) {
  ForRandomScenarios(300, {.nodes = 4, .steps = 10, .expectations = 0}, [](const std::string& text) {
    const std::shared_ptr<const Program> program = CompileText(text);
    Recounter recounter(*program);
    SeededChooser chooser(1);
    Must(RunOnce(*program, chooser, &recounter));
    return recounter.fault();
  });
}

}  // namespace
}  // namespace pgsim::sim
