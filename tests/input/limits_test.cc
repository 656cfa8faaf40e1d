// Each input here would take gigabytes or hours if it were not refused at once.
#include "sim/base/limits.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/scenario/size_limits.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kOneYamlNode = "nodes: [{name: a, resources: {CPU: 1}}]\n";

// With each `#` replaced by 0, 1, ... in turn.
std::string Series(int count, const std::string& pattern) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    for (const char c : pattern) text += c == '#' ? std::to_string(index) : std::string(1, c);
  }
  return text;
}

std::string RefusalOf(const std::string& text, const std::string& file = "t.yaml") {
  return Answer(Question::kRun, {{file, text}}).back().error;
}

TEST(Limits, BoundAFile) {
  EXPECT_EQ(RefusalOf(std::string(kMaxFileBytes + 1, ' ')), "t.yaml: larger than the limit of 64 MiB");
  EXPECT_EQ(Answer(Question::kRun, {{"/dev/zero"}}).at(0).error,
            "/dev/zero: larger than the limit of 64 MiB");
  EXPECT_THAT(RefusalOf("a: " + std::string(100'000, '[')), HasSubstr("t.yaml:1:204: nested deeper"));
  EXPECT_THAT(RefusalOf(Series(1000, "- ")), HasSubstr("nested deeper"));
}

TEST(Limits, BoundWhatCountsMultiply) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{op: add_node, name: n, count: 1000000, resources: {}}", "1000000 nodes"},
      {"{op: job, name: j, count: 4000, steps: [{op: placement_group, name: p, "
       "bundles: [{count: 4000, resources: {CPU: 1}}]}]}",
       "4000000 bundles"},
      {"{op: job, name: j, count: 3000000, steps: [{op: task, name: t, count: 3000000}]}", "4000000 tasks"},
      {"{op: placement_group, name: p, bundles: [{count: 3000, resources: {CPU: 1}}]}, "
       "{op: actor, name: a, count: 3000, placement_group: p, placement_group_capture_child_tasks: true, "
       "steps: [{op: task, name: t, bundle_index: each}]}",
       "4000000 tasks"},
      {"{op: job, name: j, count: 1, steps: [{op: placement_group, name: p, "
       "bundles: [{count: 3000, resources: {CPU: 1}}]}]}, {op: job, name: k, count: 3000, "
       "steps: [{op: task, name: t, placement_group: 'j[0].p', bundle_index: each}]}",
       "4000000 tasks"},
      {"{op: job, name: j, count: 1000000, steps: [" + Series(5, "{op: advance, seconds: #},") + "]}",
       "4000000 steps"},
      {"{op: add_node, name: n, count: 999999, resources: {" + Series(200, "r#: 1,") + "}}",
       "100000000 amounts"},
      {"{op: task, name: " + std::string(1025, 'n') + "}", "1024 bytes"},
      {Series(1001, "{op: advance, seconds: 1e9},"), "1000000000000 seconds"}};
  for (const auto& [steps, limit] : cases) {
    EXPECT_THAT(RefusalOf(absl::StrCat(kOneYamlNode, "steps: [", steps, "]")),
                HasSubstr("the limit of " + limit));
  }
}

TEST(Limits, StopTheClockBeforeItOverflows) {
  const std::string text = absl::StrCat(kOneYamlNode, "steps: [{op: job, name: j, steps: [",
                                        Series(1001, "{op: advance, seconds: 1e9},"), "]}]");
  EXPECT_THAT(Answer(Question::kRun, {{"t.yaml", text}}).at(0).text,
              HasSubstr("stopped at the horizon, 1000000000000 s"));
}

TEST(Limits, WeighAMatrixBeforeExpandingIt) {
  const std::string matrix = "matrix: {a: [" + Series(100, "#,") + "], b: [" + Series(100, "#,") + "]}\n";
  const std::string text = absl::StrCat(matrix, kOneYamlNode, "name: ${a}${b}\n");
  const std::string heavy(200'000, 'x');
  for (const std::string& more :
       {"description: " + heavy, "? " + heavy + "\n: 1", "x: " + Series(2000, "${a}")})
    EXPECT_THAT(RefusalOf(text + more),
                HasSubstr("t.yaml:1:9: matrix: the cases in this file are too large"));
}

TEST(Limits, AdmitAMillionBundlesWithAnActorInEach) {
  const std::string nodes =
      "nodes: [{name: n, count: 100000, resources: {CPU: 80, GPU: 10, memory: 1TiB}}]\n";
  const auto group = [](int bundles) {
    return absl::StrCat("{op: placement_group, name: p, bundles: [{count: ", bundles,
                        ", resources: {CPU: 8, GPU: 1, memory: 1GiB}}]}, ",
                        "{op: actor, name: w, num_gpus: 1, placement_group: p, bundle_index: each}");
  };
  for (const std::string& steps :
       {group(1'000'000), "{op: job, name: j, count: 1000000, steps: [" + group(1) + "]}"}) {
    const Value document = Must(ReadDocuments("t.yaml", absl::StrCat(nodes, "steps: [", steps, "]")).at(0));
    EXPECT_EQ(CheckSizes(Must(ReadScenario("t.yaml", document, {}))), absl::OkStatus());
  }
}

TEST(Limits, AdmitAnAliasForEachBundle) {
  const std::string bundle = "bundle: &b " + std::string(800, 'x') + "\n";
  const int count = kMaxAliasBytes / 900 + 100;
  const Value document = Must(ReadDocuments("t.yaml", bundle + "all:\n" + Series(count, "- *b\n")).at(0));
  EXPECT_EQ(At(document, "all").items.size(), count);
}

TEST(Limits, BoundWhatFrameworksSpellOut) {
  Reading reading{.file = "t.yaml", .generated_steps = kMaxGeneratedSteps - 3};
  const Value step = Must(ReadDocuments("t.yaml", "{op: verl, name: v}").at(0));
  ReadStep(Input(step, reading), {});
  EXPECT_THAT(MessageOf(reading.status),
              HasSubstr("the frameworks make more than the limit of 250000 steps"));
}

TEST(Limits, KeepAnErrorShort) {
  const std::string key(1'000'000, 'k');
  EXPECT_LT(RefusalOf("{\"" + key + "\": 1}", "t.json").size(), 2000);
}

}  // namespace
}  // namespace pgsim::sim
