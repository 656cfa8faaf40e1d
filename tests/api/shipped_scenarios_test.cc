#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

// A story about luck, or about a sure failure, says so in its folder.
TEST(ShippedScenarios, GiveTheVerdictThatTheyTell) {
  const std::vector<Result> results =
      Answer(Question::kCheck, {{ProjectPath("scenarios")}}, {.timeout = kAmpleSeconds});
  EXPECT_GE(results.size(), 29);
  for (const Result& result : results) {
    const std::string folder = std::filesystem::path(result.source).parent_path().filename();
    EXPECT_EQ(result.verdict, folder == "sometimes" || folder == "never" ? folder : "always")
        << result.text << result.error;
  }
}

TEST(ReleasedScenarios, StillOpenAndGiveTheirVerdicts) {
  // The first describes Train v1 without saying so, and in the second a group can overtake actors.
  // The third describes vLLM's older executor.
  const std::map<std::string, std::string> turned = {{"train_strict_spread", "never"},
                                                     {"emptier_node_has_no_whole_share", "sometimes"},
                                                     {"vllm_beside_a_small_model", "always"}};
  const std::vector<Result> results = Answer(Question::kCheck, {{ProjectPath("tests/data/released")}},
                                             {.timeout = kAmpleSeconds, .ray = "2.54"});
  EXPECT_GE(results.size(), 29);
  for (const Result& result : results) {
    const std::string folder = std::filesystem::path(result.source).parent_path().filename();
    const std::string told = folder == "sometimes" || folder == "never" ? folder : "always";
    EXPECT_EQ(result.verdict, turned.contains(result.name) ? turned.at(result.name) : told)
        << result.text << result.error;
  }
}

TEST(ShippedScenarios, ColocateTrainerHasAllItsCases) {
  EXPECT_EQ(CompileFile("scenarios/colocate_trainer.json").size(), 27);
}

bool FailsForSomeSeed(const std::string& file, const Bugs& bugs) {
  for (const auto& program : CompileFile(file, bugs)) {
    for (uint64_t seed = 1; seed <= 20; ++seed) {
      if (RunWithSeed(*program, seed).verdict == RunVerdict::kFail) return true;
    }
  }
  return false;
}

TEST(HistoricalBugs, EachMakesItsScenarioFailForSomeSeed) {
  for (const char* name : {"zero_resource", "check_node_ip", "colocate_trainer"}) {
    EXPECT_FALSE(FailsForSomeSeed("scenarios/" + std::string(name) + ".json", {})) << name;
  }
  EXPECT_TRUE(FailsForSomeSeed("scenarios/zero_resource.json", {.zero_resource_ignores_group = true}));
  EXPECT_TRUE(FailsForSomeSeed("scenarios/check_node_ip.json", {.zero_resource_ignores_group = true}));
  EXPECT_TRUE(FailsForSomeSeed("scenarios/zero_resource.json", {.zero_resource_ignores_index = true}));
  EXPECT_TRUE(FailsForSomeSeed("scenarios/colocate_trainer.json", {.train_separate_trainer_bundle = true}));
}

TEST(HistoricalBugs, CheckTellsTheTwoZeroResourceBugsApart) {
  const auto verdict = [](const Bugs& bugs) {
    return VerdictOf(*CompileFile("scenarios/zero_resource.json", bugs).at(0));
  };
  EXPECT_EQ(verdict({}), "always");
  EXPECT_EQ(verdict({.zero_resource_ignores_group = true}), "never");
  EXPECT_EQ(verdict({.zero_resource_ignores_index = true}), "sometimes");
}

}  // namespace
}  // namespace pgsim::sim
