#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>
#include <thread>
#include <vector>

#include "sim/sizing/fit_allowance.h"
#include "sim/sizing/solver/fit.h"
#include "tests/sizing/brute_force.h"
#include "tests/sizing/builders.h"
#include "tests/sizing/instances.h"
#include "tests/sizing/random_problem.h"

namespace pgsim::fit {
namespace {

FitOutcome VerdictOn(const Problem& problem, const Budget& budget = {}) {
  return Solve(problem, budget).value().verdict;
}

// Two copies of a set of three items of which any two, but never all three, share a node, and in which items
// of different sets never do. Three nodes suffice in fractions, but it takes four. Any odd `scale` keeps it
// so.
Problem TwoTriangles(int scale = 1) {
  Problem problem = Cluster(3 * scale, {Cpu(2)});
  problem.resources.resize(12, ResourceKind::kPooled);
  for (Node& node : problem.nodes) {
    for (int clash = 3; clash < 12; ++clash) node.free.push_back({clash, kUnit});
  }
  for (int i = 0; i < 3; ++i) {
    AddGroup(problem, Rule::kAny, scale,
             {Cpu(1), {3 + 3 * i, kUnit}, {4 + 3 * i, kUnit}, {5 + 3 * i, kUnit}});
    AddGroup(problem, Rule::kAny, scale, {Cpu(1), {3 + i, kUnit}, {6 + i, kUnit}, {9 + i, kUnit}});
  }
  return problem;
}

TEST(FitSolve, NothingFitsAnywhereAndSomethingNeedsANode) {
  Problem problem = Cluster(0, {});
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kFits);
  AddGroup(problem, Rule::kAny, 1, {});
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kDoesNotFit);
}

TEST(FitSolve, AFractionNeverSpansDevices) {
  Problem problem = Cluster(1, {Gpu(2)});
  AddGroup(problem, Rule::kAny, 3, {Gpu(0.6)});
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kDoesNotFit);
}

TEST(FitSolve, FindsADevicePackingThatBestFitMisses) {
  Problem problem = Cluster(1, {Gpu(2)});
  AddGroup(problem, Rule::kAny, 2, {Gpu(0.4)});
  AddGroup(problem, Rule::kAny, 4, {Gpu(0.3)});
  const Answer answer = Solve(problem).value();
  ASSERT_EQ(answer.verdict, FitOutcome::kFits);
  EXPECT_NE(answer.placement[0].devices, answer.placement[1].devices);
}

TEST(FitSolve, AWholePartTakesOnlyEntirelyFreeDevices) {
  Problem problem = Cluster(1, {});
  problem.nodes[0].devices = {{1, {4000, 9999, kUnit}}};
  AddGroup(problem, Rule::kAny, 1, {Gpu(1.5)});
  EXPECT_EQ(Solve(problem).value().placement.at(0).devices,
            (std::vector<DeviceShare>{{1, 2, kUnit}, {1, 1, 5000}}));
  problem.bundles[0].amounts = {Gpu(2)};
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kDoesNotFit);
}

TEST(FitSolve, SumsBeyond64BitsDoNotWrap) {
  constexpr int64_t kHuge = int64_t{900} << 40 >> 1;
  Problem problem = Cluster(4, {Bytes(kHuge)});
  AddGroup(problem, Rule::kAny, 3, {Bytes(kHuge)});
  problem.bundles.push_back({0, {{2, kHuge * kUnit - 1}}});
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kFits);
  problem.groups[0] = Rule::kSameNode;
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kDoesNotFit);
}

TEST(FitSolve, EqualSpreadGroupsShareNodesWithEachOtherOnly) {
  Problem problem = Cluster(4, {Cpu(30)});
  for (int group = 0; group < 40; ++group) AddGroup(problem, Rule::kDistinctNodes, 3, {Cpu(1)});
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kFits);
  problem.nodes = {{{Cpu(41)}}, {{Cpu(41)}}, {{Cpu(39)}}};
  EXPECT_EQ(VerdictOn(problem), FitOutcome::kDoesNotFit);
}

TEST(FitSolve, PinsBundlesByResourcesThatOneNodeHas) {
  constexpr int kNodes = 5000;
  Problem problem = Cluster(kNodes, {Cpu(4)});
  problem.resources.resize(3 + kNodes, ResourceKind::kPooled);
  for (int node = 0; node < kNodes; ++node) {
    problem.nodes[node].free.push_back({3 + node, kUnit});
    AddGroup(problem, Rule::kAny, 1, {Cpu(1), {3 + node, 10}});
  }
  AddGroup(problem, Rule::kAny, kNodes, {Cpu(3)});
  const Answer answer = Solve(problem, {.steps = 200 * kNodes}).value();
  ASSERT_EQ(answer.verdict, FitOutcome::kFits);
  EXPECT_EQ(answer.placement[1234].node, 1234);
}

TEST(FitSolve, SearchSettlesWhatFitsOnlyInFractions) {
  const Answer answer = Solve(TwoTriangles(), {.solver_nodes = 0}).value();
  EXPECT_EQ(answer.verdict, FitOutcome::kDoesNotFit);
  EXPECT_EQ(answer.stage, Stage::kSearch);
}

TEST(FitSolve, CbcSettlesWhatFitsOnlyInFractionsOnManyNodes) {
  testing::internal::CaptureStdout();
  const Answer answer = Solve(TwoTriangles(101)).value();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(answer.verdict, FitOutcome::kDoesNotFit);
  EXPECT_EQ(answer.stage, Stage::kSolver);
}

TEST(FitSolve, IsUndecidedWithoutBudget) {
  EXPECT_EQ(VerdictOn(TwoTriangles(101), {.steps = 100'000, .solver_nodes = 0}), FitOutcome::kUndecided);
  EXPECT_EQ(VerdictOn(TwoTriangles(), {.seconds = 0.0}), FitOutcome::kUndecided);
}

TEST(FitSolve, StopsCloseToItsBudget) {
  const Answer answer = Solve(TwoTriangles(101), {.steps = 2'000'000, .solver_nodes = 0}).value();
  EXPECT_EQ(answer.verdict, FitOutcome::kUndecided);
  EXPECT_GT(answer.steps, 1'000'000);
  EXPECT_LT(answer.steps, 2'100'000);
}

TEST(FitAllowance, ProblemsShareItsTime) {
  sim::FitAllowance allowance({.seconds = 0.05});
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  EXPECT_EQ(allowance.Solve(TwoTriangles()).value().verdict, FitOutcome::kUndecided);
}

TEST(FitAllowance, GivesEachProblemTheStepsOfASmallBudget) {
  sim::FitAllowance allowance({.steps = 100'000, .solver_nodes = 0});
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(allowance.Solve(TwoTriangles(101)).value().verdict, FitOutcome::kUndecided);
  EXPECT_EQ(allowance.Solve(TwoTriangles()).value().verdict, FitOutcome::kDoesNotFit);
}

TEST(FitSolve, FillsEveryNodeExactlyInFewSteps) {
  std::ifstream file(PGSIM_SOURCE_DIR "/tests/data/feasibility/slow.json");
  const nlohmann::json json = nlohmann::json::parse(file);
  EXPECT_EQ(VerdictOn(ProblemFromJson(json), {.steps = 2'000'000, .solver_nodes = 0}), FitOutcome::kFits);
}

TEST(FitSolve, DecidesInstancesAtTheVeryEdgeWithoutCbc) {
  const std::vector<Instance> instances =
      ReadInstances(PGSIM_SOURCE_DIR "/tests/data/feasibility/edge.jsonl");
  ASSERT_EQ(instances.size(), 4);
  for (const Instance& instance : instances) {
    EXPECT_EQ(VerdictOn(instance.problem, {.steps = 50'000'000, .solver_nodes = 0}),
              instance.fits ? FitOutcome::kFits : FitOutcome::kDoesNotFit)
        << instance.id;
  }
}

TEST(FitSolve, AgreesWithBruteForceOrRunsOutOfBudget) {
  std::map<Stage, int> settled_by;
  for (int seed = 0; seed < 800; ++seed) {
    const Problem problem = SmallGenerator(seed).Next();
    const FitOutcome expected = BruteForce::Fits(problem) ? FitOutcome::kFits : FitOutcome::kDoesNotFit;
    const Answer answer = Solve(problem).value();
    ASSERT_EQ(answer.verdict, expected) << "seed " << seed;
    ++settled_by[answer.stage];
    const FitOutcome hurried = VerdictOn(problem, {.steps = int64_t{7} * seed});
    ASSERT_TRUE(hurried == expected || hurried == FitOutcome::kUndecided) << "seed " << seed;
  }
  for (const Stage stage :
       {Stage::kBounds, Stage::kFirstFit, Stage::kMatching, Stage::kRepair, Stage::kSearch}) {
    EXPECT_GT(settled_by[stage], 0) << StageName(stage);
  }
}

TEST(FitSolve, DecidesTheStoredInstancesAlikeOnAnyThread) {
  const std::vector<Instance> instances = StoredInstances();
  ASSERT_EQ(instances.size(), 246);
  std::vector<Answer> backwards(instances.size());
  std::thread other([&] {
    for (size_t i = instances.size(); i-- > 0;) backwards[i] = Solve(instances[i].problem).value();
  });
  std::vector<Answer> forwards(instances.size());
  for (size_t i = 0; i < instances.size(); ++i) forwards[i] = Solve(instances[i].problem).value();
  other.join();
  for (size_t i = 0; i < instances.size(); ++i) {
    EXPECT_EQ(forwards[i].verdict, instances[i].fits ? FitOutcome::kFits : FitOutcome::kDoesNotFit)
        << instances[i].id;
    EXPECT_EQ(forwards[i].placement, backwards[i].placement) << instances[i].id;
  }
  EXPECT_GT(std::ranges::count(forwards, Stage::kPatternLp, &Answer::stage), 0);
}

TEST(FitSolve, DecidesGeneratedInstances) {
  for (int seed = 0; seed < 8; ++seed) {
    EXPECT_NE(VerdictOn(EdgeGenerator(seed).Next()), FitOutcome::kUndecided) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pgsim::fit
