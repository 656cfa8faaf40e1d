// The cheap stages settle nearly every small problem, so the later ones are compared with brute force
// directly.
#include "sim/sizing/solver/stages.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "sim/sizing/solver/pattern_lp.h"
#include "tests/sizing/brute_force.h"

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

// It cannot tell single bytes apart, and must then say so.
TEST(FitStages, NodeModelIsNeverWrong) { EXPECT_LT(CompareStageWithBruteForce(SolveNodeModel, 100), 10); }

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
