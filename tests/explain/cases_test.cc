// Each line of these files asks one question, and states fields of its JSON and fragments of its text.
#include <gmock/gmock.h>

#include "sim/input/documents/json.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/scenarios/read_scenario.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

Value ScenarioOfCase(const Value& one) {
  if (const Value* inline_scenario = one.Find("scenario")) return *inline_scenario;
  const std::string path = ProjectPath(At(one, "file").text);
  for (absl::StatusOr<Value>& document : ReadDocuments(path, Must(ReadFile(path)))) {
    Value scenario = Must(std::move(document));
    if (one.Find("only") != nullptr && At(one, "only").text != At(scenario, "name").text) continue;
    for (size_t entry = 0; entry < scenario.keys.size() && one.Find("drop_expectations") != nullptr;
         ++entry) {
      if (scenario.keys[entry].text != "steps") continue;
      std::erase_if(scenario.items[entry].items,
                    [](const Value& step) { return At(step, "op").text == "expect"; });
    }
    return scenario;
  }
  throw std::runtime_error("no such scenario in " + path);
}

Options OptionsOfCase(const Value& one) {
  const Value* given = one.Find("options");
  if (given == nullptr) return {};
  const Value* copies = given->Find("copies");
  return {.kill_each_node = given->Find("kill_each_node") != nullptr,
          .copies = copies == nullptr ? 0 : std::stoi(copies->text)};
}

void CheckCases(const std::string& file) {
  const std::map<std::string, Question> questions = {{"run", Question::kRun},
                                                     {"check", Question::kCheck},
                                                     {"fit", Question::kFit},
                                                     {"size", Question::kSize}};
  for (absl::StatusOr<Value>& line : ParseJsonDocuments(file, Must(ReadFile(ProjectPath(file))))) {
    const Value one = Must(std::move(line));
    const Result result =
        Ask(questions.at(At(one, "question").text), ToJson(ScenarioOfCase(one)), OptionsOfCase(one));
    SCOPED_TRACE(At(one, "name").text + "\n" + result.text + result.error);
    const Value json = JsonOf(result);
    const Value* equals = one.Find("equals");
    const Value* says = one.Find("says");
    ASSERT_TRUE(equals != nullptr || says != nullptr);
    for (size_t entry = 0; equals != nullptr && entry < equals->keys.size(); ++entry) {
      EXPECT_EQ(ToJson(At(json, equals->keys[entry].text)), ToJson(equals->items[entry]))
          << equals->keys[entry].text;
    }
    for (size_t entry = 0; says != nullptr && entry < says->items.size(); ++entry)
      EXPECT_THAT(result.text, testing::HasSubstr(says->items[entry].text));
  }
}

TEST(Cases, OfDiagnosesFitAndSize) { CheckCases("tests/data/diagnoses.jsonl"); }

TEST(Cases, OfWhatMustNotBeLeftOut) { CheckCases("tests/data/left_out.jsonl"); }

TEST(Cases, OfTheAutoscaler) { CheckCases("tests/data/autoscaling.jsonl"); }

}  // namespace
}  // namespace pgsim::sim
