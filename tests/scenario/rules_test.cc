// Each scenario in tests/data/rules is named "<verdict>: <what it checks>".
#include <gmock/gmock.h>

#include <filesystem>

#include "sim/input/documents/text_file.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

std::vector<std::string> RuleTopics() {
  std::vector<std::string> topics;
  for (const std::string& path : Must(ListFiles(ProjectPath("tests/data/rules"), {".jsonl"})))
    topics.push_back(std::filesystem::path(path).stem());
  return topics;
}

class Rules : public testing::TestWithParam<std::string> {};

TEST_P(Rules, GiveTheVerdictThatTheirNamesState) {
  const std::string file = "tests/data/rules/" + GetParam() + ".jsonl";
  for (const auto& program : CompileFile(file)) {
    const Scenario& scenario = *program->scenario;
    const std::string verdict = scenario.name.substr(0, scenario.name.find(':'));
    EXPECT_EQ(VerdictOf(*program), verdict) << scenario.name;
    for (uint64_t seed = 1; seed <= 4 && (verdict == "always" || verdict == "never"); ++seed) {
      EXPECT_EQ(RunWithSeed(*program, seed).verdict,
                verdict == "always" ? RunVerdict::kPass : RunVerdict::kFail)
          << scenario.name;
    }
    if (const std::string says = "says: "; scenario.description.starts_with(says)) {
      // Only `check` is sure to show a failure that some runs lack.
      const Question question = verdict == "sometimes" ? Question::kCheck : Question::kRun;
      const std::vector<Result> results =
          Answer(question, {{ProjectPath(file)}}, {.full = true, .only = scenario.name});
      EXPECT_THAT(results.at(0).text, testing::HasSubstr(scenario.description.substr(says.size())))
          << scenario.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Topic, Rules, testing::ValuesIn(RuleTopics()),
                         [](const auto& topic) { return topic.param; });

}  // namespace
}  // namespace pgsim::sim
