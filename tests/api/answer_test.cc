#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kLuckyScenario = R"({
  "nodes": [{"name": "head", "resources": {}}, {"name": "gpu", "count": 2, "resources": {"GPU": 1}}],
  "steps": [{"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}]}, {"op": "expect", "of": "pg", "nodes": ["gpu-0"]}]})";

constexpr const char* kTwoPools = R"({
  "nodes": [{"name": "gpu", "count": 2, "resources": {"GPU": 8}}],
  "steps": [{"op": "placement_group", "name": "a", "bundles": [{"GPU": 8}]}, {"op": "placement_group", "name": "b", "bundles": [{"GPU": 8}]}]})";

constexpr const char* kRayCluster = R"(
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: small}
spec:
  enableInTreeAutoscaling: true
  headGroupSpec:
    template: {spec: {containers: [{resources: {limits: {cpu: 2, memory: 8Gi}}}]}}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 1
      maxReplicas: 2
      template: {spec: {containers: [{resources: {limits: {cpu: 8, nvidia.com/gpu: 4}}}]}}
)";

Result AskOfCluster(Question question, std::vector<std::string> job,
                    std::vector<std::string> overrides = {}) {
  return Answer(question, {},
                {.json = true,
                 .cluster = {{"c.yaml", kRayCluster}},
                 .overrides = std::move(overrides),
                 .job = std::move(job)})
      .at(0);
}

TEST(Check, ShowsTheFailingRunInWordsAndItsTokenReplaysIt) {
  const Result checked = Ask(Question::kCheck, kLuckyScenario);
  EXPECT_EQ(checked.status, Status::kFailed);
  EXPECT_THAT(checked.text, HasSubstr("tie between gpu-0 and gpu-1: gpu-1"));
  const Value json = JsonOf(checked);
  EXPECT_EQ(At(json, "expectations.0.verdict").text, "sometimes");
  EXPECT_EQ(Ask(Question::kRun, kLuckyScenario, {.replay = At(json, "failing.token").text}).verdict, "fail");
  EXPECT_EQ(Ask(Question::kRun, kLuckyScenario, {.replay = At(json, "passing.token").text}).verdict, "pass");
  EXPECT_THAT(Ask(Question::kRun, kTwoPools, {.replay = At(json, "failing.token").text}).error,
              HasSubstr("belongs to none"));
}

TEST(Check, ListsDistinctEndStates) {
  const Value json = JsonOf(Ask(Question::kCheck, kLuckyScenario, {.outcomes = true}));
  EXPECT_EQ(At(json, "outcomes").items.size(), 2);
  EXPECT_EQ(At(json, "outcomes_complete").text, "true");
}

TEST(Check, OutOfBudgetItSaysUnknownAndWhatItSaw) {
  const Result result =
      Ask(Question::kCheck, R"({"nodes": [{"name": "n", "count": 4, "resources": {"CPU": 8}}],
                                                  "steps": [{"op": "task", "name": "t", "count": 60, "duration": 1},
    {"op": "advance", "seconds": 5}, {"op": "expect", "of": "t", "waited": {"<=": 1}}]})",
          {.budget = 20});
  EXPECT_EQ(result.status, Status::kUndecided);
  EXPECT_THAT(result.text, HasSubstr("the budget ran out; every run seen passed"));
  EXPECT_THAT(result.text, HasSubstr("everything starts in every run"));
  EXPECT_THAT(result.text, HasSubstr("the tasks t, at line 2"));
  EXPECT_EQ(At(JsonOf(result), "hardest_step").text, "steps[0]");
}

TEST(Check, DecidesLargeRegularJobsInAFewStates) {
  const auto states = [](int nodes, const std::string& steps) {
    const Value json =
        JsonOf(Ask(Question::kCheck,
                   absl::StrCat(R"({"nodes": [{"name": "gpu", "count": )", nodes,
                                R"(, "resources": {"CPU": 64, "GPU": 8}}], "steps": [)", steps, "]}")));
    EXPECT_EQ(At(json, "verdict").text, "always") << steps;
    return At(json, "states").number;
  };
  EXPECT_LT(
      states(
          128,
          R"({"op": "placement_group", "name": "pg", "bundles": [{"count": 1024, "resources": {"GPU": 1}}]},
                           {"op": "actor", "name": "w", "num_cpus": 0, "num_gpus": 1, "placement_group": "pg", "bundle_index": "each"})"),
      10);
  EXPECT_LT(states(8, R"({"op": "train", "name": "j", "version": 1, "num_workers": 64, "use_gpu": true})"),
            10);
  EXPECT_LT(
      states(
          32,
          R"({"op": "train", "name": "j", "version": 1, "num_workers": 256, "use_gpu": true, "resources_per_worker": {"CPU": 4}})"),
      100);
}

TEST(WhatIf, TwoCopiesOfAJobWithTwoPoolsCanDeadlock) {
  EXPECT_EQ(Ask(Question::kCheck, kTwoPools, {.copies = 1}).verdict, "always");
  const Result two = Ask(Question::kCheck, kTwoPools, {.copies = 2});
  EXPECT_EQ(two.verdict, "sometimes");
  EXPECT_EQ(At(JsonOf(two), "diagnoses.0.code").text, "deadlock");
}

TEST(WhatIf, EachDistinctNodeIsLostOnce) {
  const std::vector<Result> results = Answer(Question::kCheck, {{"t.json", R"({
    "nodes": [{"name": "head", "resources": {}}, {"name": "big", "resources": {"GPU": 8}}, {"name": "small", "count": 3, "resources": {"GPU": 1}}],
    "steps": [{"op": "placement_group", "name": "pg", "bundles": [{"GPU": 8}, {"GPU": 1}]}]})"}},
                                             {.kill_each_node = true});
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].name + " " + results[0].verdict, "t[kill big] never");
  EXPECT_EQ(results[1].name + " " + results[1].verdict, "t[kill small-0 or any of 2 like it] always");
}

TEST(Results, AreTheSameBytesOnAnyNumberOfThreads) {
  const auto all = [](int threads) {
    std::string bytes;
    for (const Result& result :
         Answer(Question::kCheck, {{ProjectPath("tests/data/recordings/reports.jsonl")}},
                {.json = true, .threads = threads}))
      bytes += result.text + result.json;
    return bytes;
  };
  EXPECT_THAT(all(1), HasSubstr("greedy-misses-a-packing"));
  EXPECT_EQ(all(1), all(4));
}

TEST(Run, ShowsWhatZeroResourceWorkHoldsAndWhenThingsStarted) {
  const Result result =
      Answer(Question::kRun, {{ProjectPath("scenarios/zero_resource.json")}}, {.trace = true}).at(0);
  EXPECT_THAT(result.text, HasSubstr("{bundle_group_0_pg 0.001, bundle_group_pg 0.001}"));
  EXPECT_THAT(result.text, HasSubstr("probe starts on large"));
  const Value json =
      JsonOf(Ask(Question::kRun, R"({"nodes": [{"name": "n", "resources": {"CPU": 1}}], "steps": [
    {"op": "task", "name": "a", "duration": 2592000}, {"op": "advance", "seconds": 5}, {"op": "task", "name": "b"}]})"));
  EXPECT_EQ(At(json, "work.1.started_at").number, 2592000);
  EXPECT_EQ(At(json, "work.1.waited").number, 2591995);
}

TEST(Junit, KeepsNamesAsText) {
  const std::string xml =
      JunitReport("s", {{.source = "f", .name = "<a&b>", .status = Status::kFailed, .verdict = "never"},
                        {.source = "g", .error = "\"x\""}});
  EXPECT_THAT(xml, HasSubstr(R"(tests="2" failures="1" errors="1")"));
  EXPECT_THAT(xml,
              HasSubstr(R"(name="&lt;a&amp;b&gt;" time="0.000"><failure message="never" type="never">)"));
}

TEST(ClusterFile, AJobNeedsNoScenarioAndTheFileBringsItsAutoscaler) {
  EXPECT_EQ(AskOfCluster(Question::kCheck, {"train", "num_workers=4", "use_gpu=true"}).verdict, "always");
  EXPECT_EQ(At(JsonOf(AskOfCluster(Question::kCheck, {"train", "num_workers=8", "use_gpu=true"})),
               "diagnoses.0.code")
                .text,
            "starts-after-scaling");
  EXPECT_EQ(At(JsonOf(AskOfCluster(Question::kCheck, {"train", "num_workers=9", "use_gpu=true"})),
               "diagnoses.0.code")
                .text,
            "exceeds-maximum");
  EXPECT_EQ(At(JsonOf(AskOfCluster(Question::kSize, {"train", "num_workers=7", "use_gpu=true"})),
               "always.counts.gpu")
                .number,
            2);
  EXPECT_THAT(AskOfCluster(Question::kExpand, {"train", "version=1", "num_workers=2"}).text,
              HasSubstr("PACK {CPU 2} and {CPU 1}"));
  EXPECT_THAT(AskOfCluster(Question::kRun, {"train", "num_worker=2"}).error,
              HasSubstr("--job: num_worker: unknown field"));
}

TEST(ClusterFile, OverridesGivePricesAndBootTimes) {
  const std::vector<std::string> job = {"train", "num_workers=8", "use_gpu=true"};
  EXPECT_EQ(At(JsonOf(AskOfCluster(Question::kSize, job, {"gpu.price=3.5"})), "always.cost").number, 7);
  EXPECT_EQ(
      At(JsonOf(AskOfCluster(Question::kRun, job, {"gpu.boot_time=200"})), "groups.0.started_at").number,
      200);
}

TEST(WhatIf, NodesThatTheAutoscalerAddsAreLostToo) {
  const Result result = Ask(Question::kCheck, R"({
    "nodes": [{"name": "head", "resources": {}}, {"name": "w", "max_count": 2, "resources": {"CPU": 1}}],
    "steps": [{"op": "actor", "name": "a", "num_cpus": 1}]})",
                            {.kill_each_node = true});
  EXPECT_EQ(result.name + " " + result.verdict, "t[kill w-0] never");
}

TEST(ClusterFile, MemoryLeftOpenIsNotZero) {
  const std::vector<std::string> job = {"train", "resources_per_worker.memory=1GiB"};
  const Result open = AskOfCluster(Question::kCheck, job);
  EXPECT_EQ(open.status, Status::kBadInput);
  EXPECT_THAT(open.error, HasSubstr("--set gpu.memory="));
  EXPECT_EQ(AskOfCluster(Question::kCheck, job, {"gpu.memory=32GiB"}).verdict, "always");
}

TEST(ClusterFile, WhatImportPrintsIsAScenario) {
  const Result imported = Answer(Question::kImport, {{"c.yaml", kRayCluster}}, {.json = true}).at(0);
  EXPECT_EQ(ToJson(At(JsonOf(imported), "nodes.1.resources")), R"({"CPU":8,"GPU":4})");
  EXPECT_THAT(imported.notes, testing::Contains(HasSubstr("leaves memory open")));
  EXPECT_EQ(Ask(Question::kCheck, imported.json, {.job = {"train", "num_workers=8", "use_gpu=true"}}).verdict,
            "always");
}

}  // namespace
}  // namespace pgsim::sim
