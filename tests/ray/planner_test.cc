#include "sim/ray/autoscaler/planner.h"

#include <gmock/gmock.h>

#include <cmath>

namespace pgsim::sim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr double kPlannerGiB = 1 << 30;

ScalableType Scalable(Quantities resources, int min_count = 0, int max_count = 10, Labels labels = {}) {
  return {std::move(resources), std::move(labels), min_count, max_count};
}

KnownNode IdleKnownNode(const Quantities& total, int type = kNone) {
  KnownNode node;
  node.type = type;
  node.total = node.free = total;
  return node;
}

ShapeRequest Shapes(int count, Quantities resources, const std::vector<Labels>& selectors = {}) {
  ShapeRequest shape{std::move(resources), {}, count};
  for (const Labels& written : selectors) shape.selectors.push_back(*ParseSelector(written));
  return shape;
}

enum AwsScalable : uint8_t { kG4dnXlarge, kG4dn4xlarge, kG4dn12xlarge, kM5Xlarge };

ScalableType AwsScalableType(double cpus, int gpus, double ram_gib) {
  Quantities resources = {{"CPU", cpus}, {"memory", std::floor(0.7 * ram_gib * kPlannerGiB)}};
  if (gpus > 0) resources.insert({{"GPU", gpus}, {"accelerator_type:T4", 1}});
  return Scalable(resources);
}

std::vector<int> AwsLaunches(Strategy strategy, std::vector<ShapeRequest> bundles) {
  ScalingProblem problem;
  problem.types = {AwsScalableType(4, 1, 16), AwsScalableType(16, 1, 64), AwsScalableType(48, 4, 192),
                   AwsScalableType(4, 0, 16)};
  problem.groups = {{strategy, std::move(bundles)}};
  return PlanScaling(problem).launches;
}

TEST(Planner, FourGpusGoOnOneLargeNode) {
  for (Strategy strategy : {Strategy::kPack, Strategy::kSpread, Strategy::kStrictPack}) {
    EXPECT_THAT(AwsLaunches(strategy, {Shapes(4, {{"GPU", 1}})}), ElementsAre(kG4dn12xlarge));
  }
}

TEST(Planner, TiesRotateThroughTheTypes) {
  EXPECT_THAT(AwsLaunches(Strategy::kStrictSpread, {Shapes(4, {{"GPU", 1}})}),
              ElementsAre(kG4dnXlarge, kG4dn4xlarge, kG4dnXlarge, kG4dn4xlarge));
}

TEST(Planner, TwoFullNodesBeatOneHalfUsed) {
  EXPECT_THAT(AwsLaunches(Strategy::kPack, {Shapes(2, {{"GPU", 1}})}),
              ElementsAre(kG4dnXlarge, kG4dn4xlarge));
}

TEST(Planner, BytesOfMemoryDominateTheScore) {
  EXPECT_THAT(AwsLaunches(Strategy::kPack,
                          {Shapes(1, {{"GPU", 1}, {"memory", 40 * kPlannerGiB}}), Shapes(3, {{"GPU", 1}})}),
              ElementsAre(kG4dn4xlarge, kG4dn12xlarge));
}

TEST(Planner, GpuNodesAreTheLastResortForCpuWork) {
  std::vector<int> expected(10, kM5Xlarge);
  expected.insert(expected.end(), 2, kG4dnXlarge);
  EXPECT_EQ(AwsLaunches(Strategy::kPack, {Shapes(48, {{"CPU", 1}})}), expected);
}

TEST(Planner, AStrictPackLargerThanEveryTypeStartsNothing) {
  EXPECT_THAT(AwsLaunches(Strategy::kStrictPack, {Shapes(5, {{"GPU", 1}})}), IsEmpty());
}

// The GCS leaves each of these groups pending on these two nodes.
TEST(Planner, SeesRoomThatTheGcsDoesNotFind) {
  const GangRequest groups[] = {
      {Strategy::kPack, {Shapes(1, {{"X", 3}}), Shapes(2, {{"X", 2}})}},
      {Strategy::kStrictSpread, {Shapes(1, {{"GPU", 1}}), Shapes(1, {{"CPU", 8}})}},
      {Strategy::kStrictPack, {Shapes(3, {{"GPU", 0.6}})}},
      {Strategy::kPack, {Shapes(4, {{"GPU", 0.6}})}},
  };
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 16}, {"GPU", 2}, {"X", 4}}),
                   Scalable({{"CPU", 4}, {"GPU", 1}, {"X", 3}})};
  for (int type : {0, 1}) problem.nodes.push_back(IdleKnownNode(problem.types[type].resources, type));
  for (const GangRequest& group : groups) {
    problem.groups = {group};
    const ScalingPlan plan = PlanScaling(problem);
    EXPECT_THAT(plan.group_fits, ElementsAre(true)) << "group " << &group - groups;
    EXPECT_THAT(plan.launches, IsEmpty()) << "group " << &group - groups;
  }
}

TEST(Planner, TwentyTenthsOfAGpuAreMoreThanTwo) {
  ScalingProblem problem;
  problem.types = {Scalable({{"GPU", 2}})};
  problem.groups = {{Strategy::kStrictPack, {Shapes(20, {{"GPU", 0.1}})}}};
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.group_fits, ElementsAre(false));
  EXPECT_THAT(plan.launches, IsEmpty());
}

TEST(Planner, MinimumsComeFirstAndTakeRequests) {
  ScalingProblem problem;
  problem.types = {Scalable({{"GPU", 1}}), Scalable({{"CPU", 4}}, 3)};
  problem.nodes = {IdleKnownNode({{"CPU", 4}}, 1)};
  problem.work = {Shapes(1, {{"GPU", 1}}), Shapes(3, {{"CPU", 4}})};
  EXPECT_THAT(PlanScaling(problem).launches, ElementsAre(1, 1, 0));
}

TEST(Planner, NodesAddedForAMinimumAreChargedTwiceForARequest) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 2}}, 2)};
  problem.groups = {{Strategy::kPack, {Shapes(1, {{"CPU", 1}})}}};
  problem.work = {Shapes(3, {{"CPU", 1}})};
  EXPECT_THAT(PlanScaling(problem).launches, ElementsAre(0, 0, 0));
}

TEST(Planner, AtAMaximumWorkIsServedInPartAndAGroupNotAtAll) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 1}}, 0, 3)};
  problem.nodes = {IdleKnownNode({{"CPU", 1}}, 0)};
  problem.groups = {{Strategy::kPack, {Shapes(4, {{"CPU", 1}})}}};
  ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.launches, IsEmpty());
  EXPECT_THAT(plan.node_is_wanted, ElementsAre(false));

  problem.work = {Shapes(2, {{"CPU", 1}}), Shapes(2, {{"CPU", 1}})};
  plan = PlanScaling(problem);
  EXPECT_THAT(plan.launches, ElementsAre(0, 0));
  EXPECT_THAT(plan.group_fits, ElementsAre(false));
  EXPECT_THAT(plan.work_fits, ElementsAre(true, false));
  EXPECT_THAT(plan.node_is_wanted, ElementsAre(true));
}

TEST(Planner, TheGlobalCapCountsTheHeadAndDrainingNodes) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 1}})};
  problem.nodes = {IdleKnownNode({}), IdleKnownNode({{"CPU", 1}}, 0)};
  problem.nodes[1].takes_work = false;
  problem.max_nodes = 4;
  problem.work = {Shapes(3, {{"CPU", 1}})};
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.launches, ElementsAre(0, 0));
  EXPECT_THAT(plan.work_fits, ElementsAre(false));
  EXPECT_THAT(plan.node_is_wanted, ElementsAre(false, false));

  problem.types[0].min_count = 5;
  EXPECT_THAT(PlanScaling(problem).launches, ElementsAre(0, 0));
}

TEST(Planner, StrictGroupsGoFirstThenLargerOnesThenWork) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 4}}, 0, 1)};
  problem.work = {Shapes(1, {{"CPU", 1}})};
  problem.groups = {{Strategy::kPack, {Shapes(1, {{"CPU", 2}})}},
                    {Strategy::kPack, {Shapes(2, {{"CPU", 1}})}},
                    {Strategy::kStrictPack, {Shapes(1, {{"CPU", 2}})}}};
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.group_fits, ElementsAre(false, true, true));
  EXPECT_THAT(plan.work_fits, ElementsAre(false));
}

TEST(Planner, AStartingNodeOffersWhatItsTypeDeclares) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 8}}, 0, 10, {{"zone", "a"}})};
  problem.nodes = {IdleKnownNode({{"CPU", 2}}, 0)};
  problem.work = {Shapes(1, {{"CPU", 8}}, {{{"zone", "a"}}})};
  EXPECT_THAT(PlanScaling(problem).launches, ElementsAre(0));
  problem.nodes[0].is_starting = true;
  EXPECT_THAT(PlanScaling(problem).launches, IsEmpty());
}

TEST(Planner, ASelectorOutranksItsFallbackAndUse) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 1}}), Scalable({{"CPU", 1}}, 0, 1, {{"zone", "b"}}),
                   Scalable({{"CPU", 1.5}}, 0, 1, {{"zone", "a"}})};
  problem.work = {Shapes(3, {{"CPU", 1}}, {{{"zone", "a"}}, {{"zone", "b"}}})};
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.launches, ElementsAre(2, 1));
  EXPECT_THAT(plan.work_fits, ElementsAre(false));
}

TEST(Planner, AStrictPackIsSplitByItsSelectors) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 2}}, 0, 10, {{"zone", "a"}}), Scalable({{"CPU", 2}})};
  problem.groups = {
      {Strategy::kStrictPack,
       {Shapes(2, {{"CPU", 1}}, {{{"zone", "a"}}}), Shapes(2, {{"CPU", 1}}, {{{"zone", "!a"}}})}}};
  EXPECT_THAT(PlanScaling(problem).launches, ElementsAre(0, 1));
}

TEST(Planner, ARescheduledStrictSpreadAvoidsItsOwnNodes) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 4}})};
  problem.nodes.assign(2, IdleKnownNode({{"CPU", 4}}, 0));
  problem.nodes[0].spread_groups = {0};
  problem.groups = {{Strategy::kStrictSpread, {Shapes(2, {{"CPU", 1}})}}};
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_THAT(plan.launches, ElementsAre(0));
  EXPECT_THAT(plan.node_is_wanted, ElementsAre(false, true));
}

TEST(Planner, AUsedUpResourceRaisesTheScoreOnlyIfItIsListed) {
  ScalingProblem problem;
  problem.nodes = {IdleKnownNode({{"CPU", 4}}), IdleKnownNode({{"CPU", 4}, {"X", 1}})};
  problem.work = {Shapes(1, {{"CPU", 1}})};
  problem.nodes[1].free["X"] = 0;
  EXPECT_THAT(PlanScaling(problem).node_is_wanted, ElementsAre(false, true));
  problem.nodes[1].free.erase("X");
  EXPECT_THAT(PlanScaling(problem).node_is_wanted, ElementsAre(true, false));
}

TEST(Planner, ServesTenThousandRequestsOnAThousandNodes) {
  ScalingProblem problem;
  problem.types = {Scalable({{"CPU", 8}}, 0, 2000)};
  problem.nodes.assign(1000, IdleKnownNode({{"CPU", 8}}, 0));
  problem.work.assign(10'000, Shapes(1, {{"CPU", 1}}));
  const ScalingPlan plan = PlanScaling(problem);
  EXPECT_EQ(plan.launches.size(), 250);
  EXPECT_THAT(plan.work_fits, testing::Each(true));
}

}  // namespace
}  // namespace pgsim::sim
