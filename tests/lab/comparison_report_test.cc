// What a comparison says, and which requests it refuses.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "sim/lab/compare/cost.h"
#include "sim/output/lab/comparison_report.h"
#include "tests/lab/comparing.h"

namespace pgsim::sim {
namespace {

TEST(CompareReport, SaysInWordsWhatRayCosts) {
  const CompareResult result = CompareGangs(kFourGangs);
  EXPECT_EQ(result.text, R"(t.csv  (2 nodes, 4 GPUs, 62.5% offered load; means of 2 seeds)

  policy    placed  at once  mean wait  p95 wait  max wait  nodes spanned  stranded GPUs  allocation
  ray       4/4     2        27.5 s     80.0 s    80.0 s    1.50           1.33           50.0%
  best-fit  4/4     4        0 s        0 s       0 s       1.50           0.00           62.5%

  What Ray's heuristic costs here, against best-fit:
    a placed group waits 27.5 s on average, instead of 0 s
    waiting groups cannot use 1.33 idle GPUs, instead of 0.00
    groups that start at once: 2, instead of 4
    the slowest 5% wait at least 80.0 s, instead of 0 s
    50.0% of the GPUs are allocated, instead of 62.5%
)");
  EXPECT_EQ(At(JsonOfComparison(result), "better_than_ray").text, "best-fit");
}

TEST(CompareReport, SaysWhenRayCostsNothing) {
  const CompareResult result = CompareGangs("a,0,1,2,PACK,1000,0,1,1000\n");
  EXPECT_THAT(result.text, testing::HasSubstr("costs nothing here"));
  EXPECT_EQ(ToJson(At(JsonOfComparison(result), "better_than_ray")), "null");
}

TEST(CompareReport, SaysWhenTheClusterIsTooIdleToTell) {
  // 1 of 4 GPUs for 3 of 10 s, and then for 5.
  EXPECT_THAT(CompareGangs("a,0,3,1,PACK,0,0,1,1000\nb,10,1,1,PACK,0,0,1,1000\n").text,
              testing::HasSubstr("mostly idle"));
  EXPECT_THAT(CompareGangs("a,0,5,1,PACK,0,0,1,1000\nb,10,1,1,PACK,0,0,1,1000\n").text,
              testing::Not(testing::HasSubstr("mostly idle")));
}

TEST(CompareReport, GivesOneLineToEachOfManyScenariosThatShowsNothing) {
  const std::string two_groups = R"({"nodes": [{"name": "n", "count": 2, "resources": {"GPU": 2}}], "steps": [
      {"op": "placement_group", "name": "a", "bundles": [{"GPU": 1}]},
      {"op": "placement_group", "name": "b", "bundles": [{"GPU": 1}]})";
  const std::vector<Source> scenarios = {
      {"plain.json", two_groups + "]}"},
      {"together.json", two_groups + R"(, {"op": "expect", "same_node": ["a[0]", "b[0]"]}]})"}};
  const CompareOptions compare{.policies = {"best-fit"}};
  EXPECT_THAT(Compare(scenarios, {}, compare).text,
              testing::AllOf(testing::StartsWith("plain  (no policy ranks above Ray's)\ntogether  (2 nodes"),
                             testing::HasSubstr("The scenario passes more often under best-fit.")));
  EXPECT_THAT(Compare(scenarios, {.full = true}, compare).text, testing::StartsWith("plain  (2 nodes"));
}

TEST(CompareReport, WritesARowForEachPolicyWithTheNameAsText) {
  CompareOptions compare = Replaying(absl::StrCat(kGangHeader, kFourGangs));
  compare.tasks = Source{"=<a>,\x1b", absl::StrCat(kGangHeader, kFourGangs)};
  compare.plot = true;
  const CompareResult result = Compare({}, {}, compare);
  EXPECT_EQ(result.csv,
            "name,policy,seeds,offered_load,groups,placed,placed_at_once,wait_mean,wait_p95,wait_max,"
            "nodes_spanned,stranded_gpus,allocation,end_time,passed\n"
            "\"'=<a>,\\x1b\",ray,2,62.5,4,4,2,27.5,80,80,1.5,1.333333,50,160,\n"
            "\"'=<a>,\\x1b\",best-fit,2,62.5,4,4,4,0,0,0,1.5,0,62.5,130,\n");
  EXPECT_THAT(result.text, testing::StartsWith("=<a>,\\x1b "));
  EXPECT_THAT(result.svg,
              testing::AllOf(testing::HasSubstr("=&lt;a&gt;,\\x1b"), testing::HasSubstr(">best-fit</text>")));
}

TEST(CompareReport, HasTheSameBytesOnAnyNumberOfThreads) {
  const CompareOptions compare{
      .seeds = 2, .plot = true, .generate = 40, .nodes = Source{"n.csv", kTwoSmallNodes}};
  const CompareResult one = Compare({}, {.threads = 1}, compare);
  const CompareResult many = Compare({}, {.threads = 5}, compare);
  EXPECT_EQ(one.status, Status::kPassed);
  EXPECT_EQ(one.text + one.json + one.csv + one.svg, many.text + many.json + many.csv + many.svg);
}

// Runs that differ only in their mean waits.
PolicyRuns Waiting(const std::string& policy, const std::vector<double>& waits, double placed = 10) {
  PolicyRuns runs{policy};
  for (const double wait : waits) runs.runs.push_back({.groups = 10, .placed = placed, .wait_mean = wait});
  return runs;
}

TEST(CompareCost, IsClearOnlyBeyondThreeStandardErrors) {
  // Ray's mean is 20, with a standard error of 2.
  const PolicyRuns ray = Waiting("ray", {18, 22});
  EXPECT_TRUE(CostOf({.policies = {ray, Waiting("a", {13.9, 13.9})}}).is_clear);
  const PolicyComparison close{.policies = {ray, Waiting("a", {14.1, 14.1})}};
  EXPECT_FALSE(CostOf(close).is_clear);
  EXPECT_THAT(ComparisonText(close, {}), testing::HasSubstr("Against a, this may be chance"));
}

TEST(CompareCost, RanksGroupsPlacedAboveWaiting) {
  const PolicyRuns ray = Waiting("ray", {20, 20}, 9);
  EXPECT_EQ(CostOf({.policies = {ray, Waiting("fewer", {1, 1}, 8)}}).rival, nullptr);
  const PolicyComparison comparison{.policies = {ray, Waiting("quick", {1, 1}, 9),
                                                 Waiting("slowest", {40, 40}), Waiting("slow", {30, 30}),
                                                 Waiting("slow too", {30, 30})}};
  EXPECT_EQ(CostOf(comparison).rival->policy, "slow");
  EXPECT_THAT(ComparisonText(comparison, {}),
              testing::EndsWith("groups placed: 9, instead of 10\n  Where Ray does better:\n"
                                "    a placed group waits 20.0 s on average, instead of 30.0 s\n"));
}

TEST(CompareUsage, ABadScenarioDoesNotStopTheRest) {
  const CompareResult result =
      Compare({{"bad.json", "{"}, {ProjectPath("scenarios/zero_resource.json")}}, {}, {.seeds = 1});
  EXPECT_EQ(result.status, Status::kBadInput);
  EXPECT_THAT(result.errors, testing::ElementsAre(testing::StartsWith("bad.json:1")));
  EXPECT_THAT(result.text, testing::StartsWith("zero_resource"));
}

TEST(CompareUsage, RefusesWhatCannotBeMeant) {
  const Source table{"t.csv", ""};
  const std::pair<CompareOptions, const char*> cases[] = {
      {{}, "give a scenario file"},
      {{.policies = {"bestfit"}, .generate = 100}, "best-fit"},
      {{.seeds = 0, .generate = 100}, "--seeds"},
      {{.generate = 1}, "from 2 to 100000"},
      {{.generate = 5}, "use more groups or fewer nodes"},
      {{.generate = 100, .load = 0.8}, "a percentage"},
      {{.generate = 100, .load = std::nan("")}, "a percentage"},
      {{.generate = 100, .nodes = Source{"n.csv", "cpu_milli,memory_mib,gpu\n1,1,0\n"}}, "has a GPU"},
      {{.tasks = table}, "needs --nodes or --cluster"},
      {{.tasks = table, .generate = 100}, "only one of"},
      {{.load = 80}, "need --tasks or --generate"},
  };
  for (const auto& [compare, message] : cases)
    EXPECT_THAT(Compare({}, {}, compare).errors, testing::ElementsAre(testing::HasSubstr(message)));
  EXPECT_THAT(Compare({table}, {}, {}).errors,
              testing::ElementsAre(testing::HasSubstr("--tasks or --nodes")));
}

}  // namespace
}  // namespace pgsim::sim
