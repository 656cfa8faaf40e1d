#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "pgsim/pgsim.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<std::string> TextsAt(const Result& result, const std::string& path) {
  const Value json = JsonOf(result);
  std::vector<std::string> texts;
  for (const Value& item : At(json, path).items) texts.push_back(item.text);
  return texts;
}

// From 1.
int64_t LineWith(const std::string& text, const std::string& part) {
  const size_t at = text.find(part);
  return at == std::string::npos ? INT64_MAX : std::ranges::count(text.substr(0, at + 1), '\n') + 1;
}

// `big` needs all of a node, and `pg` may take a part of each. `before` has nothing to do with that.
std::string RaceAfter(const std::string& before) {
  return absl::StrCat(R"({"nodes": [{"name": "n", "count": 2, "resources": {"CPU": 4}},
                                    {"name": "other", "count": 3, "resources": {"disk": 1}}], "steps": [)",
                      before, R"({"op": "actor", "name": "big", "num_cpus": 4},
    {"op": "placement_group", "name": "pg", "strategy": "SPREAD", "bundles": [{"CPU": 1}, {"CPU": 1}]}]})");
}

TEST(ShortReport, ChoicesThatTheFailureDoesNotNeedAreLeftOut) {
  const std::string scenario = RaceAfter(
      R"({"op": "placement_group", "name": "noise", "strategy": "SPREAD", "bundles": [{"disk": 1}, {"disk": 1}]},)");
  const Result result = Ask(Question::kCheck, scenario);
  ASSERT_EQ(result.verdict, "sometimes");
  EXPECT_THAT(TextsAt(result, "needed_choices"), ElementsAre(HasSubstr("\"create pg\" comes before")));
  EXPECT_THAT(result.text, Not(HasSubstr("tie between")));
  EXPECT_THAT(Ask(Question::kCheck, scenario, {.full = true}).text, HasSubstr("tie between"));
}

TEST(ShortReport, AFailureThatRestsOnAnOrderOfNodesNamesOnlyThat) {
  const Result result =
      Answer(Question::kCheck,
             {{ProjectPath("scenarios/frameworks/sometimes/vllm_beside_a_small_model.json")}}, {.json = true})
          .at(0);
  EXPECT_THAT(TextsAt(result, "needed_choices"), ElementsAre(HasSubstr("gets a lower node id than")));
}

TEST(ShortReport, NoChoiceOrAssumptionIsToBlameForWhatNoNodeCanHold) {
  const std::string scenario = R"({"nodes": [{"name": "n", "count": 3, "resources": {"CPU": 2}}], "steps": [
    {"op": "actor", "name": "a", "num_cpus": 1}, {"op": "placement_group", "name": "pg", "bundles": [{"CPU": 4}]}]})";
  const Result result = Ask(Question::kCheck, scenario);
  EXPECT_EQ(LineWith(result.text, "pg is PENDING: never fits"), 3);
  EXPECT_THAT(result.text, Not(HasSubstr("1.  ")));
  EXPECT_THAT(result.text, Not(HasSubstr("Assuming:")));
  EXPECT_THAT(TextsAt(result, "assumptions"), Not(IsEmpty()));
  EXPECT_THAT(Ask(Question::kCheck, scenario, {.full = true}).text,
              HasSubstr("nothing else using the cluster"));
}

TEST(ShortReport, AlwaysNamesWhatCouldUndoIt) {
  const Result result =
      Ask(Question::kCheck, R"({"settled": true, "nodes": [{"name": "head", "resources": {}},
    {"name": "g", "resources": {"GPU": 1}, "max_count": 1}],
    "steps": [{"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}]}]})");
  EXPECT_THAT(result.key_assumptions, ElementsAre(HasSubstr("nothing else using the cluster"),
                                                  HasSubstr("every driver pauses"), HasSubstr("autoscaler")));
  for (const std::string& assumption : result.key_assumptions)
    EXPECT_THAT(result.text, HasSubstr(assumption));
}

TEST(ShortReport, TheFixesStayWithinFifteenLinesOnManyKindsOfNode) {
  std::string nodes;
  for (int kind = 1; kind <= 20; ++kind)
    absl::StrAppend(&nodes, kind == 1 ? "" : ",", R"({"name": "n)", kind, R"(", "resources": {"CPU": )", kind,
                    "}}");
  const std::string scenario = absl::StrCat(R"({"nodes": [)", nodes, R"(], "steps": [
    {"op": "actor", "name": "a", "num_cpus": 30}, {"op": "task", "name": "t", "resources": {"TPU": 1}}]})");
  for (const Question question : {Question::kRun, Question::kCheck}) {
    const std::string text = Ask(question, scenario).text;
    EXPECT_LE(LineWith(text, "  fix  "), 15) << text;
    EXPECT_THAT(text, HasSubstr("17 other nodes"));
    EXPECT_THAT(text, HasSubstr("t is PENDING"));
  }
}

TEST(ShortReport, WhatIsStuckForOneReasonIsToldOnce) {
  const std::string file = ProjectPath("scenarios/stuck/sometimes/two_jobs_each_hold_half.json");
  const auto told = [&](bool full) {
    const std::string text = Answer(Question::kCheck, {{file}}, {.full = full}).at(0).text;
    return text.find(": deadlock") == text.rfind(": deadlock") ? 1 : 2;
  };
  EXPECT_EQ(told(false), 1);
  EXPECT_EQ(told(true), 2);
}

TEST(Junit, HasTimesAndTheCauseAndFixInTheMessage) {
  Result result = Ask(Question::kCheck, RaceAfter(""));
  EXPECT_GT(result.seconds, 0);
  result.seconds = 1.25;
  const std::string xml = JunitReport("s", {result, result});
  EXPECT_THAT(xml, HasSubstr(R"(errors="0" time="2.500")"));
  EXPECT_THAT(xml,
              testing::ContainsRegex(
                  R"(time="1.250"><failure message="sometimes: [^"]*big is PENDING[^"]*fix: [^"]*" type)"));
}

}  // namespace
}  // namespace pgsim::sim
