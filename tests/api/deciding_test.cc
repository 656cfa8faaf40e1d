#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using ::testing::HasSubstr;

constexpr const char* kQueueOfTasks = R"({
  "nodes": [{"name": "head", "resources": {"CPU": 8}}, {"name": "cpu", "count": 4, "resources": {"CPU": 16}}],
  "steps": [{"op": "task", "name": "t", "count": 200, "duration": 10}]})";

constexpr const char* kTaskThatIsTooLarge = R"({"nodes": [{"name": "n", "resources": {"CPU": 1}}],
  "steps": [{"op": "task", "name": "t", "num_cpus": 2}]})";

std::string SweepOn(const std::string& limit, int gpus_each) {
  return absl::StrCat(R"({"nodes": [{"name": "head", "resources": {"CPU": 4}},
    {"name": "gpu", "count": 0, "resources": {"CPU": 16, "GPU": 4}, )",
                      limit, R"(
    "steps": [{"op": "tune", "name": "j", "num_samples": 50, "bundles": [{"count": )",
                      gpus_each, R"(, "resources": {"GPU": 1}}]}]})");
}

TEST(Deciding, AProofIsToldInASentence) {
  const Result result = Ask(Question::kCheck, kQueueOfTasks);
  EXPECT_EQ(result.verdict, "always");
  EXPECT_THAT(result.text, HasSubstr("proof  every task ends, and one fits the idle cluster\n"));
  EXPECT_EQ(At(JsonOf(result), "proof").text, "every task ends, and one fits the idle cluster");
}

TEST(Deciding, WhatIfsUseProofs) {
  EXPECT_THAT(Ask(Question::kCheck, kQueueOfTasks, {.copies = 5}).text, HasSubstr("proof  every task ends"));
  const Result loss = Ask(Question::kCheck, kQueueOfTasks, {.kill_each_node = true});
  EXPECT_EQ(loss.verdict, "always");
  EXPECT_THAT(loss.text, HasSubstr("what a lost node takes is tried again"));
}

TEST(Deciding, AFixBesideAQueueIsChecked) {
  const Result result =
      Ask(Question::kCheck, R"({"nodes": [{"name": "n", "count": 4, "resources": {"CPU": 16, "GPU": 8}}],
    "steps": [{"op": "task", "name": "t", "count": 200, "duration": 10},
      {"op": "placement_group", "name": "pg", "strategy": "STRICT_PACK", "bundles": [{"count": 16, "resources": {"GPU": 1}}]}]})");
  EXPECT_EQ(result.verdict, "never");
  EXPECT_THAT(At(JsonOf(result), "diagnoses.0.fixes.0.text").text, HasSubstr("PACK"));
}

TEST(Deciding, ARunSaysHowItsQueueWent) {
  const Result result = Ask(Question::kRun, kQueueOfTasks);
  EXPECT_THAT(result.text, HasSubstr("t: 200 tasks, at most 72 at once; the last ends at 30 s"));
  EXPECT_EQ(At(JsonOf(result), "queues.0.most_at_once").number, 72);
  EXPECT_TRUE(At(JsonOf(Ask(Question::kRun, kTaskThatIsTooLarge)), "queues").items.empty());
}

TEST(Deciding, SizeAnswersForASweep) {
  const Value json = JsonOf(Ask(Question::kSize, SweepOn(R"("max_count": 8}],)", 6)));
  EXPECT_EQ(At(json, "always.counts.gpu").number, 2);
  EXPECT_EQ(At(json, "always.proven").text, "true");
}

TEST(Deciding, SizeNamesTheLimitInTheWay) {
  const Result result = Ask(Question::kSize, SweepOn(R"("max_count": 2}],)", 9));
  EXPECT_EQ(result.verdict, "none");
  EXPECT_THAT(result.text, HasSubstr("gpu's maximum of 2 stands in the way"));
  EXPECT_EQ(At(JsonOf(result), "beyond_limits.counts.gpu").number, 3);
  EXPECT_THAT(Ask(Question::kSize, SweepOn(R"("max_count": 8}], "max_workers": 2,)", 9)).text,
              HasSubstr("why                   max_workers of 2 stands in the way"));
}

// No machine does anything in a nanosecond.
TEST(Deciding, ATimeoutBoundsSearchesFixesAndSizes) {
  const Options no_time{.timeout = 1e-9};
  EXPECT_THAT(Ask(Question::kCheck, kQueueOfTasks, no_time).text, HasSubstr("time ran out"));
  const Value run = JsonOf(Ask(Question::kRun, kTaskThatIsTooLarge, no_time));
  EXPECT_EQ(At(run, "fixes_timed_out").text, "true");
  EXPECT_TRUE(At(run, "diagnoses.0.fixes").items.empty());
  EXPECT_FALSE(At(JsonOf(Ask(Question::kRun, kTaskThatIsTooLarge)), "diagnoses.0.fixes").items.empty());
  EXPECT_EQ(Ask(Question::kSize, SweepOn(R"("max_count": 8}],)", 6), no_time).verdict, "unknown");
}

TEST(Deciding, TheVerdictComesBeforeTheResult) {
  for (const Question question : {Question::kRun, Question::kCheck}) {
    std::string first_line;
    const Result result = Ask(question, kTaskThatIsTooLarge,
                              {.on_verdict = [&](const std::string& line, size_t) { first_line += line; }});
    EXPECT_EQ(first_line, result.text.substr(0, result.text.find('\n') + 1));
  }
}

}  // namespace
}  // namespace pgsim::sim
