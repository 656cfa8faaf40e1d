// Scenarios whose expectations are what real Ray did.
#include <gmock/gmock.h>

#include "sim/scenario/compile.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

auto Recordings(const std::string& name) { return CompileFile("tests/data/recordings/" + name + ".jsonl"); }

TEST(Recordings, CertainOnesPassForTwentySeeds) {
  const auto programs = Recordings("certain");
  ASSERT_EQ(programs.size(), 333);
  for (const auto& program : programs) {
    for (uint64_t seed = 1; seed <= 20; ++seed) {
      EXPECT_EQ(RunWithSeed(*program, seed).verdict, RunVerdict::kPass)
          << program->scenario->name << " seed " << seed;
    }
  }
}

TEST(Recordings, CertainOnesAreAlways) {
  for (const auto& program : Recordings("certain"))
    EXPECT_EQ(VerdictOf(*program), "always") << program->scenario->name;
}

TEST(Recordings, PossibleOnesAreSometimes) {
  const auto programs = Recordings("possible");
  ASSERT_EQ(programs.size(), 398);
  for (const auto& program : programs) EXPECT_EQ(VerdictOf(*program), "sometimes") << program->scenario->name;
}

TEST(Recordings, WhatRayDidInTheLiveOnesAndTheReportsIsAmongTheOutcomes) {
  for (const char* name : {"live", "reports", "back-to-back", "back-to-back-live", "newest", "racks"}) {
    for (const auto& program : Recordings(name)) {
      EXPECT_THAT(VerdictOf(*program), testing::AnyOf("always", "sometimes")) << program->scenario->name;
    }
  }
}

TEST(Recordings, ProgramsThatAlwaysStartedAreAlwaysOnEveryRelease) {
  for (const auto& program : Recordings("steady")) {
    for (const Release& release : kReleases) {
      Scenario scenario = *program->scenario;
      scenario.ray = release.name;
      EXPECT_EQ(VerdictOf(*Must(Compile(scenario))), "always") << scenario.name << " on " << release.name;
    }
  }
}

TEST(Recordings, ACertainOneWithOneBundleOrWorkerMovedIsNever) {
  int altered = 0;
  for (const auto& program : Recordings("certain")) {
    Scenario scenario = *program->scenario;
    Ref* last_node = nullptr;
    for (Step& step : scenario.steps) {
      auto* expect = std::get_if<ExpectStep>(&step.action);
      for (size_t assertion = 0; expect != nullptr && assertion < expect->assertions.size(); ++assertion) {
        for (std::optional<Ref>& node : expect->assertions[assertion].nodes)
          last_node = node ? &*node : last_node;
      }
    }
    if (last_node == nullptr) continue;
    last_node->text = last_node->text == "n0" ? "n1" : "n0";
    EXPECT_EQ(VerdictOf(*Must(Compile(scenario))), "never") << scenario.name;
    ++altered;
  }
  EXPECT_GT(altered, 250);
}

}  // namespace
}  // namespace pgsim::sim
