// What sets each policy apart, and what each strategy means under a packing policy.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/base/status.h"
#include "tests/lab/policy_bed.h"

namespace pgsim::sim::policy_tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

BedNode EightGpus() { return {{{"CPU", 64}, {"GPU", 8}}}; }

TEST(PolicyChoices, BaselinesRankNodesAsThePaperDoes) {
  Bed bed({EightGpus(), EightGpus(), EightGpus(), EightGpus(), EightGpus()});
  bed.Hold(NodeId(1), {{"CPU", 40}, {"GPU", 4}});
  bed.Hold(NodeId(2), {{"CPU", 1}, {"GPU", 0.25}});
  bed.Hold(NodeId(2), {{"CPU", 1}, {"GPU", 1}});
  bed.Hold(NodeId(3), {{"CPU", 1}, {"GPU", 0.75}});
  bed.Hold(NodeId(4), {{"CPU", 60}});
  const BundleShape half = bed.Shape({{"CPU", 16}, {"GPU", 0.5}});
  EXPECT_THAT(bed.Choices(*bed.Make("random"), half), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(bed.Choices(*bed.Make("ray"), half), ElementsAre(0));
  EXPECT_THAT(bed.Choices(*bed.Make("best-fit"), half), ElementsAre(1));
  EXPECT_THAT(bed.Choices(*bed.Make("dot-product"), half), ElementsAre(1));
  EXPECT_THAT(bed.Choices(*bed.Make("gpu-packing"), half), ElementsAre(2));
  EXPECT_THAT(bed.Choices(*bed.Make("gpu-clustering"), half), ElementsAre(3));
  EXPECT_THAT(bed.Choices(*bed.Make("gpu-packing"), bed.Shape({{"CPU", 4}})), ElementsAre(0, 1, 2, 3, 4));
}

TEST(PolicyChoices, BestFitPacksCustomResources) {
  Bed bed({{{{"CPU", 8}, {"disk", 4}}}, {{{"CPU", 8}, {"disk", 4}}}});
  bed.Hold(NodeId(1), {{"disk", 2}});
  for (const char* name : {"best-fit", "lookahead"}) {
    const BundleShape shape = bed.Shape({{"disk", 1}});
    EXPECT_THAT(bed.Choices(*bed.Make(name, {{shape, 1}}), shape), ElementsAre(1)) << name;
  }
}

TEST(PolicyChoices, InformedPoliciesKeepTheGapThatTheMixNeeds) {
  for (const char* name : {"fgd", "lookahead"}) {
    Bed bed({{{{"CPU", 64}, {"GPU", 2}}}});
    bed.cluster.Take(kHead, {kGpu, 0, 5000});
    bed.cluster.Take(kHead, {kGpu, 1, 3000});
    const Mix mix = {{bed.Shape({{"GPU", 0.5}}), 8}, {bed.Shape({{"GPU", 0.2}}), 2}};
    FirstChooser first;
    const Placement placement =
        bed.Place(*bed.Make(name, mix), bed.Group(Strategy::kPack, 1, {{"GPU", 0.2}}), first);
    EXPECT_EQ(placement.shares.at(0).at(0).device, 1) << name;
  }
}

TEST(PolicyChoices, LookaheadKeepsScarceModelsAndCpuForThoseThatNeedThem) {
  Bed models({{{{"CPU", 64}, {"GPU", 4}}, "T4"}, {{{"CPU", 64}, {"GPU", 4}}}});
  const BundleShape any = models.Shape({{"GPU", 1}});
  EXPECT_THAT(
      models.Choices(*models.Make("lookahead", {{any, 1}, {models.Shape({{"GPU", 1}}, kOnlyT4), 1}}), any),
      ElementsAre(1));

  Bed cpus({{{{"CPU", 16}, {"GPU", 4}}}, {{{"CPU", 64}, {"GPU", 4}}}});
  const BundleShape heavy = cpus.Shape({{"CPU", 16}, {"GPU", 1}});
  const BundleShape light = cpus.Shape({{"CPU", 4}, {"GPU", 1}});
  const auto policy = cpus.Make("lookahead", {{heavy, 1}, {light, 1}});
  EXPECT_THAT(cpus.Choices(*policy, heavy), ElementsAre(1));
  EXPECT_THAT(cpus.Choices(*policy, light), ElementsAre(0));
}

TEST(PolicyChoices, OnlyRayIsBlindToSingleGpus) {
  Bed bed({{{{"GPU", 4}}}, {{{"GPU", 1}}}});
  for (int gpu = 0; gpu < 4; ++gpu) bed.Hold(NodeId(0), {{"GPU", 0.6}});
  for (const std::string& name : PolicyNames()) {
    EXPECT_THAT(bed.Choices(*bed.Make(name), bed.Shape({{"GPU", 1}})),
                ElementsAre(name == kRayPolicy ? 0 : 1))
        << name;
  }
}

TEST(PolicyStrategies, KeepTheirMeaning) {
  Bed bed({EightGpus(), EightGpus(), EightGpus()});
  bed.Hold(NodeId(0), {{"GPU", 7}});
  bed.Hold(NodeId(1), {{"GPU", 4}});
  const auto policy = bed.Make("best-fit");
  FirstChooser first;
  const auto place = [&](Strategy strategy, int size, const std::vector<NodeId>& surviving = {}) {
    return bed.Place(*policy, bed.Group(strategy, size, {{"GPU", 1}}), first, nullptr, surviving).attempt;
  };
  EXPECT_THAT(place(Strategy::kPack, 3).nodes, ElementsAre(1, 1, 1));
  EXPECT_THAT(place(Strategy::kPack, 9).nodes, ElementsAre(2, 2, 2, 2, 2, 2, 2, 2, 0));
  EXPECT_THAT(place(Strategy::kStrictPack, 5).nodes, ElementsAre(2, 2, 2, 2, 2));
  EXPECT_THAT(place(Strategy::kSpread, 4).nodes, UnorderedElementsAre(0, 1, 2, 1));
  EXPECT_THAT(place(Strategy::kStrictSpread, 2, {kHead}).nodes, ElementsAre(0, 1));
  EXPECT_EQ(place(Strategy::kPack, 14).status, AttemptStatus::kFailed);
  EXPECT_EQ(place(Strategy::kStrictPack, 9).status, AttemptStatus::kInfeasible);
  EXPECT_EQ(place(Strategy::kStrictSpread, 4).status, AttemptStatus::kInfeasible);

  GroupRequest targeted = bed.Group(Strategy::kStrictPack, 2, {{"GPU", 1}});
  targeted.soft_target = NodeId(2);
  EXPECT_THAT(bed.Place(*policy, targeted, first).attempt.nodes, ElementsAre(2, 2));
  targeted.soft_target = NodeId(0);
  EXPECT_THAT(bed.Place(*policy, targeted, first).attempt.nodes, ElementsAre(1, 1));
}

TEST(PolicyTies, FollowOneRankingInASeededRunUnlessThePolicyDrawsLots) {
  Bed bed(std::vector(20, EightGpus()));
  for (const char* name : {"best-fit", "random"}) {
    const auto policy = bed.Make(name);
    SeededChooser chooser(1);
    std::set<NodeId> nodes;
    for (int attempt = 0; attempt < 10; ++attempt)
      nodes.insert(bed.Place(*policy, bed.Group(Strategy::kPack, 1, {{"GPU", 1}}), chooser).attempt.nodes[0]);
    EXPECT_EQ(nodes.size() > 1, policy->draws_lots()) << name;
  }
}

TEST(PolicyRegistry, SuggestsAName) {
  EXPECT_THAT(MessageOf(CheckPolicyName("BestFit")), HasSubstr("did you mean \"best-fit\"?"));
}

}  // namespace
}  // namespace pgsim::sim::policy_tests
