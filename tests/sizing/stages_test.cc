// The cheap stages settle nearly every small problem, so the later ones are compared with brute force
// directly.
#include "sim/sizing/solver/stages.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <random>
#include <vector>

#include "sim/sizing/solver/node_search.h"
#include "sim/sizing/solver/pattern_lp.h"
#include "tests/sizing/brute_force.h"
#include "tests/sizing/builders.h"

namespace pgsim::fit {
namespace {

using ExactStage = absl::StatusOr<FitOutcome> (*)(const Model&, Effort&, Packing&);

Model ModelOfAll(const Problem& problem, Effort& effort) {
  std::vector<int> bundles(problem.bundles.size());
  std::iota(bundles.begin(), bundles.end(), 0);
  return Reduce(problem, bundles, effort);
}

// Returns how many problems the stage left undecided.
int CompareStageWithBruteForce(ExactStage stage, int problems) {
  int undecided = 0;
  for (int seed = 0; problems > 0; ++seed) {
    const Problem problem = SmallGenerator(seed).Next();
    Effort effort({});
    const Model model = ModelOfAll(problem, effort);
    if (model.items.empty() || ExceedsBounds(model)) continue;
    --problems;
    Packing packing(model);
    const FitOutcome verdict = stage(model, effort, packing).value();
    if (verdict == FitOutcome::kUndecided) {
      ++undecided;
      continue;
    }
    EXPECT_EQ(verdict == FitOutcome::kFits, BruteForce::Fits(problem)) << "seed " << seed;
    if (verdict != FitOutcome::kFits) continue;
    EXPECT_EQ(CheckPlacement(problem, Expand(problem, model, packing).value()), absl::OkStatus())
        << "seed " << seed;
  }
  return undecided;
}

TEST(FitStages, PatternModelIsExact) { EXPECT_EQ(CompareStageWithBruteForce(SolvePatternModel, 100), 0); }

absl::StatusOr<FitOutcome> SearchAtOnce(const Model& model, Effort& effort, Packing& packing) {
  return NodeSearch(model, effort).Run(effort.steps_left(), packing);
}

// A run that is cut short must leave nothing false for the next.
absl::StatusOr<FitOutcome> SearchInShortRuns(const Model& model, Effort& effort, Packing& packing) {
  NodeSearch search(model, effort);
  FitOutcome verdict = FitOutcome::kUndecided;
  for (int64_t steps = 40; verdict == FitOutcome::kUndecided && !effort.exhausted(); steps += steps / 2)
    verdict = search.Run(steps, packing);
  return verdict;
}

absl::StatusOr<FitOutcome> SearchWithLpThroughout(const Model& model, Effort& effort, Packing& packing) {
  PatternLp lp = PatternLp::Create(model, packing, effort).value();
  return NodeSearch(model, effort).RunGuided({&lp, -1}, effort.steps_left(), packing);
}

TEST(FitStages, SearchIsExact) { EXPECT_EQ(CompareStageWithBruteForce(SearchAtOnce, 400), 0); }

TEST(FitStages, SearchIsExactInShortRuns) {
  EXPECT_EQ(CompareStageWithBruteForce(SearchInShortRuns, 150), 0);
}

TEST(FitStages, GuidedSearchIsExact) {
  EXPECT_EQ(CompareStageWithBruteForce(SearchWithLpThroughout, 150), 0);
}

TEST(FitStages, PiecesOnTwoDevicesDoNotCountAsLargerThanOnePiece) {
  Problem problem = Cluster(2, {Gpu(2)});
  AddGroup(problem, Rule::kAny, 1, {Gpu(0.5)});
  AddGroup(problem, Rule::kSameNode, 2, {Gpu(0.3)});
  Effort effort({});
  EXPECT_EQ(FindLargerItems(ModelOfAll(problem, effort), effort), LargerItems(2));
}

// Were it traded for the larger item, no case of the split would place it.
TEST(FitStages, TheItemThatASplitPlacesIsNeverTraded) {
  Problem problem = Cluster(2, {Cpu(4)});
  AddGroup(problem, Rule::kAny, 1, {Cpu(2)});
  AddGroup(problem, Rule::kAny, 1, {Cpu(3)});
  Effort effort({});
  const Model model = ModelOfAll(problem, effort);
  const LargerItems larger = FindLargerItems(model, effort);
  ASSERT_EQ(larger, (LargerItems{{1}, {}}));
  Remainder remainder(model);
  remainder.Reset(Packing(model));
  Fillings fillings(model, larger, effort);
  fillings.Start(0, remainder, 0);
  ASSERT_TRUE(fillings.Next(effort.steps_left()));
  EXPECT_EQ(fillings.pattern(), (Pattern{{0, 1}}));
}

// Too large for brute force, but known to fit: the nodes are cut to the bundles dealt to them. Amounts are
// few, so that many bundles are equal or could stand in for one another.
Problem CutToFit(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  Problem problem = Cluster(0, {});
  problem.groups = {Rule::kAny, Rule::kDistinctNodes};
  problem.node_sets.resize(1);
  for (int node = 0, nodes = 3 + below(4); node < nodes; ++node) {
    const bool is_labelled = below(2) == 0;
    if (is_labelled) problem.node_sets[0].push_back(node);
    std::vector<ResourceAmount> free = {Cpu(below(2)), Gpu(0), Bytes(below(4))};
    for (int bundle = below(4); bundle >= 0; --bundle) {
      const std::vector amounts = {Cpu(1 + below(4)), Gpu(below(5) * 0.2), Bytes(below(3))};
      for (int resource = 0; resource < 3; ++resource) free[resource].value += amounts[resource].value;
      problem.bundles.push_back(
          {bundle == 0 ? below(2) : 0, amounts, is_labelled && below(3) == 0 ? 0 : kAnyNode});
      // Each fraction joins the last device if it has room.
      if (free[1].value % kUnit != 0 && free[1].value % kUnit < amounts[1].value)
        free[1].value += amounts[1].value - free[1].value % kUnit;
    }
    free[1].value = (free[1].value + kUnit - 1) / kUnit * kUnit;
    problem.nodes.push_back({free});
  }
  return problem;
}

TEST(FitStages, SearchFindsAPlacementThatWasPlanted) {
  for (int seed = 0; seed < 600; ++seed) {
    const Problem problem = CutToFit(seed);
    Effort effort({});
    const Model model = ModelOfAll(problem, effort);
    Packing packing(model);
    const ExactStage stage = std::array{SearchAtOnce, SearchInShortRuns, SearchWithLpThroughout}[seed % 3];
    ASSERT_EQ(stage(model, effort, packing).value(), FitOutcome::kFits) << "seed " << seed;
    EXPECT_EQ(CheckPlacement(problem, Expand(problem, model, packing).value()), absl::OkStatus())
        << "seed " << seed;
  }
}

TEST(FitStages, PatternLpRefutesNothingThatFits) {
  int relaxed = 0;
  for (int seed = 0; seed < 300; ++seed) {
    const Problem problem = SmallGenerator(seed).Next();
    if (problem.bundles.empty() || !BruteForce::Fits(problem)) continue;
    Effort effort({});
    const Model model = ModelOfAll(problem, effort);
    const Packing nothing(model);
    EXPECT_EQ(PatternLp::Create(model, nothing, effort)->Solve(nothing, effort.steps_left()),
              FitOutcome::kFits)
        << "seed " << seed;
    ++relaxed;
  }
  EXPECT_GT(relaxed, 100);
}

}  // namespace
}  // namespace pgsim::fit
