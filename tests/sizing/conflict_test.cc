#include <gtest/gtest.h>

#include <bit>
#include <vector>

#include "sim/sizing/solver/fit.h"
#include "tests/sizing/brute_force.h"
#include "tests/sizing/builders.h"

namespace pgsim::fit {
namespace {

using Limits = std::vector<Limit>;

Conflict ConflictIn(const Problem& problem, const Budget& budget = {}) {
  const std::optional<Conflict> conflict = FindConflict(problem, budget).value();
  EXPECT_TRUE(conflict.has_value());
  return conflict.value_or(Conflict());
}

bool SubsetFits(Problem problem, unsigned mask) {
  for (auto index = std::ssize(problem.bundles); index-- > 0;) {
    if ((mask >> index & 1U) == 0) problem.bundles.erase(problem.bundles.begin() + index);
  }
  return BruteForce::Fits(problem);
}

TEST(FitConflict, ThereIsNoneInAProblemThatFits) {
  Problem problem = Cluster(1, {Cpu(1)});
  AddGroup(problem, Rule::kAny, 1, {Cpu(1)});
  EXPECT_FALSE(FindConflict(problem).value().has_value());
}

TEST(FitConflict, CountsEqualBundlesInFewSteps) {
  Problem problem = Cluster(100, {Cpu(64), Gpu(8)});
  AddGroup(problem, Rule::kAny, 1000, {Cpu(1), Gpu(1)});
  const Conflict conflict = ConflictIn(problem, {.steps = 300'000});
  EXPECT_EQ(conflict.bundles.size(), 801);
  EXPECT_EQ(conflict.minimality, Minimality::kSmallest);
  EXPECT_EQ(conflict.limits, (Limits{{Limit::Kind::kResource, 1}}));
}

TEST(FitConflict, TreatsEqualStrictGroupsAlike) {
  Problem problem = Cluster(100, {Gpu(8)});
  for (int group = 0; group < 150; ++group) AddGroup(problem, Rule::kSameNode, 8, {Gpu(1)});
  const Conflict conflict = ConflictIn(problem);
  EXPECT_LE(conflict.bundles.size(), 801);
  EXPECT_EQ(conflict.minimality, Minimality::kMinimal);
}

TEST(FitConflict, BlamesARule) {
  Problem problem = Cluster(3, {Cpu(8)});
  AddGroup(problem, Rule::kAny, 2, {Cpu(4)});
  AddGroup(problem, Rule::kDistinctNodes, 6, {Cpu(1)});
  const Conflict conflict = ConflictIn(problem);
  EXPECT_EQ(conflict.bundles, (std::vector{2, 3, 4, 5}));
  EXPECT_EQ(conflict.limits, (Limits{{Limit::Kind::kRule, 1}}));
}

TEST(FitConflict, BlamesDevicesAndLabels) {
  Problem problem = Cluster(2, {Gpu(2)});
  problem.node_sets = {{1}};
  AddGroup(problem, Rule::kAny, 3, {Gpu(0.6)}, 0);
  const Conflict conflict = ConflictIn(problem);
  EXPECT_EQ(conflict.limits,
            (Limits{{Limit::Kind::kResource, 1}, {Limit::Kind::kDevices, 1}, {Limit::Kind::kLabels, 0}}));
  EXPECT_FALSE(conflict.lift_together);
}

TEST(FitConflict, NamesResourcesThatRunOutTogether) {
  Problem problem = Cluster(1, {Cpu(2), Gpu(2), Bytes(100)});
  AddGroup(problem, Rule::kAny, 5, {Cpu(1), Gpu(1), Bytes(1)});
  const Conflict conflict = ConflictIn(problem);
  EXPECT_EQ(conflict.limits, (Limits{{Limit::Kind::kResource, 0}, {Limit::Kind::kResource, 1}}));
  EXPECT_TRUE(conflict.lift_together);
}

TEST(FitConflict, SaysWhenTheBudgetCutItShort) {
  Problem problem = Cluster(10, {Cpu(1)});
  AddGroup(problem, Rule::kAny, 1000, {Cpu(1)});
  const Conflict conflict = ConflictIn(problem, {.steps = 25'000});
  EXPECT_GT(conflict.bundles.size(), 11);
  EXPECT_EQ(conflict.minimality, Minimality::kUnproven);
}

TEST(FitConflict, IsTheSmallestThatBruteForceFinds) {
  int conflicts = 0;
  for (int seed = 0; seed < 200; ++seed) {
    Problem problem = SmallGenerator(seed).Next();
    if (BruteForce::Fits(problem)) continue;
    ++conflicts;
    const Conflict conflict = ConflictIn(problem);
    ASSERT_EQ(conflict.minimality, Minimality::kSmallest) << "seed " << seed;
    ASSERT_FALSE(conflict.limits.empty()) << "seed " << seed;
    unsigned chosen = 0;
    for (const int bundle : conflict.bundles) chosen |= 1U << bundle;
    ASSERT_FALSE(SubsetFits(problem, chosen)) << "seed " << seed;
    for (unsigned mask = 0; mask < 1U << problem.bundles.size(); ++mask) {
      if (std::popcount(mask) + 1 != std::popcount(chosen)) continue;
      ASSERT_TRUE(SubsetFits(problem, mask)) << "seed " << seed;
    }
  }
  EXPECT_GT(conflicts, 50);
}

}  // namespace
}  // namespace pgsim::fit
