#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kYamlScenario = R"(# Two workers.
name: größe
nodes:
  - {name: head, resources: {CPU: 1_000, memory: 1e3}}
  - name: no
    count: 2
    resources: &gpu {GPU: 1}
    labels: {spot: no, cuda: 12.10, rack: 010}
steps:
  - {op: placement_group, name: pg, bundles: [*gpu, {<<: *gpu},], strategy: STRICT_SPREAD}
  - op: actor
    name: w
    num_cpus: 0
    num_gpus: "0.5"
    placement_group: pg
    bundle_index: each
    capture_child_tasks: True
    lifetime: ~
)";

constexpr const char* kSameInJson = R"({"name": "größe", "nodes": [
  {"name": "head", "resources": {"CPU": 1000, "memory": 1000}},
  {"name": "no", "count": 2, "resources": {"GPU": 1}, "labels": {"spot": "no", "cuda": "12.10", "rack": "010"}}
], "steps": [
  {"op": "placement_group", "name": "pg", "bundles": [{"GPU": 1}, {"GPU": 1}], "strategy": "STRICT_SPREAD"},
  {"op": "actor", "name": "w", "num_cpus": 0, "num_gpus": 0.5, "placement_group": "pg", "bundle_index": "each",
   "capture_child_tasks": true}]})";

// Of `run`, without the command that replays it, which names the file.
std::string EndStateOf(const std::string& file, const std::string& text) {
  const Result result = Answer(Question::kRun, {{file, text}}, {.json = true}).at(0);
  return result.error.empty() ? result.json.substr(result.json.find("\"failures\"")) : result.error;
}

std::vector<std::string> NamesOrErrors(const std::vector<Source>& sources) {
  std::vector<std::string> found;
  for (const Result& result : Answer(Question::kExpand, sources)) found.push_back(result.name + result.error);
  return found;
}

TEST(YamlScenario, GivesTheResultOfJson) {
  const std::string expected = EndStateOf("t.json", kSameInJson);
  ASSERT_THAT(expected, HasSubstr("\"no-1\""));
  for (const char* file : {"t.yaml", "t.yml", "-", "pasted text"}) {
    EXPECT_EQ(EndStateOf(file, kYamlScenario), expected) << file;
    EXPECT_EQ(EndStateOf(file, absl::StrCat("// JSON\n", kSameInJson)), expected) << file;
    EXPECT_EQ(EndStateOf(file, absl::StrCat("%YAML 1.2\n---\n", kSameInJson, "\n...\n")), expected) << file;
    EXPECT_EQ(EndStateOf(file, "\xef\xbb\xbf" + absl::StrReplaceAll(kYamlScenario, {{"\n", "\r\n"}})),
              expected);
  }
}

TEST(YamlScenario, ExpandsToJsonThatMeansTheSame) {
  const std::string json = Answer(Question::kExpand, {{"t.yaml", kYamlScenario}}, {.json = true}).at(0).json;
  EXPECT_THAT(json, HasSubstr(R"({"spot":"no","cuda":12.10,"rack":"010"})"));
  EXPECT_EQ(EndStateOf("t.json", json), EndStateOf("t.json", kSameInJson));
}

TEST(YamlScenario, TakesMatricesAndSeveralDocuments) {
  const std::string good = "nodes: [{name: a, resources: {CPU: ${n}}}]\nmatrix: {n: [1, 2]}\n";
  EXPECT_THAT(NamesOrErrors({{"t.yaml", good + "---\nnodes: \"open\n---\n---\n" + good}}),
              ElementsAre("t:1[n=1]", "t:1[n=2]", HasSubstr("never closed"), "t:7[n=1]", "t:7[n=2]"));
}

TEST(YamlScenario, NamesEachTrap) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{op: task, name: é, num_cpu: 1}", "t.yaml:3:25: steps[0].num_cpu: unknown field"},
      {"{op: task, name: t, capture_child_tasks: no}", "expected true or false, found \"no\""},
      {"{op: task, name: t, count: 010}",
       "t.yaml:3:32: steps[0].count: some YAML readers take a leading zero"},
      {"{op: task, name: t, num_cpus: 010}", "octal"},
      {"{op: advance, seconds: 0100}", "octal"},
      {"{op: advance, seconds: 1:30}", "expected a number of seconds"},
      {"{op: task, name: t, num_cpus: .nan}", "write a finite number"},
      {"{op: task, name: t, num_cpus: 1e999}", "write a finite number"},
      {"op: task\n    name: t\n    num_cpus: 0,1", "a comma is ambiguous"},
      {"{op: task, name: t, resources: {X: 0,1}}", "t.yaml:3:42: steps[0].resources.1: \"1\" has no value"},
      {"{op: task, name: t, resources: {X:1}}", "a colon needs a space after it"},
      {"{op: task, name: t, label_selector: {zone: in(a,b)}}", "quote text that has one"},
      {"op: task\n    name: t\n    label_selector:\n      zone: !a", "starts with ! needs quotes"},
      {"{op: task, name: t, label_selector: {zone: !in(a,b)}}", "starts with ! needs quotes"},
      {"{op: task, name: t, accelerator_type: None}", "Python's None is null in YAML"},
      {"{op: expect, of: w[0], state: RUNNING}", "needs quotes, as in \"w[0]\""},
      {"{op: task, name: t, name: u}", "t.yaml:3:25: steps[0].name: the key \"name\" is repeated"},
      {"{op: task, name: gr\xf6sse}", "t.yaml:3:22: steps[0].name: this text is not UTF-8"}};
  for (const auto& [step, expected] : cases) {
    EXPECT_THAT(EndStateOf("t.yaml", "nodes: [{name: a, resources: {}}]\nsteps:\n  - " + step + "\n"),
                HasSubstr(expected));
  }
  EXPECT_EQ(EndStateOf("t.yaml", "# soon\n"), "t.yaml: there is nothing in it");
  EXPECT_THAT(EndStateOf("t.yaml", "apiVersion: ray.io/v1\n"), HasSubstr("give it with --cluster"));
  EXPECT_THAT(EndStateOf("-", "{\"nodes\": [] \"steps\": []}"), HasSubstr("not JSON"));
}

class ScenarioFolder : public testing::Test {
 protected:
  ScenarioFolder() {
    std::filesystem::create_directories(folder_ / "sub.yaml");
    std::filesystem::copy(ProjectPath("scenarios/clusters/raycluster.yaml"), folder_);
    Write("pipeline.yml", "steps:\n  - {name: build, script: make}\n");
    Write("patch.yaml", "- {op: remove, path: /spec}\n");
    Write("chart.yaml", "{{- if .Values.on }}\nkind: \"\n");
  }
  ~ScenarioFolder() override { std::filesystem::remove_all(folder_); }

  void Write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
  }
  std::vector<Source> sources() const { return {{folder_.string()}}; }

 private:
  std::filesystem::path folder_ = absl::StrCat(testing::TempDir(), "pgsim-folder-", getpid());
};

TEST_F(ScenarioFolder, SkipsOtherYamlWithANote) {
  EXPECT_THAT(NamesOrErrors(sources()),
              ElementsAre(HasSubstr("this folder has no scenario, only chart.yaml")));
  Write("a.json", R"({"cluster": "raycluster.yaml"})");
  Write("s.schema.json", "{}");
  Write("sub.yaml/b.yml", "cluster: ../raycluster.yaml\nsteps: []\n");
  Write("sub.yaml/c.yml", "hosts: [{name: box, gpus: 1}]\nsteps: []\n");
  EXPECT_THAT(NamesOrErrors(sources()), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Answer(Question::kRun, sources()).at(0).notes,
              testing::Contains(HasSubstr(
                  "no scenario: chart.yaml, patch.yaml, pipeline.yml, raycluster.yaml and s.schema.json")));
}

TEST_F(ScenarioFolder, ReportsFaultyYamlScenarios) {
  Write("a.yaml", "nodes: [{name: a, resources: {}}\nsteps:\n- op: task\n");
  Write("b.yaml", "node: []\nstep:\n- {op: task, name: t}\n");
  Write("c.yaml", "- nodes: []\n  steps: []\n");
  EXPECT_THAT(
      NamesOrErrors(sources()),
      ElementsAre(HasSubstr("not YAML"), HasSubstr("did you mean \"nodes\""), HasSubstr("found a list")));
}

TEST_F(ScenarioFolder, ReportsAScenarioThatCannotBeDecoded) {
  std::string unmarked_utf16;
  for (const char c : std::string("steps: [{op: task}]")) unmarked_utf16 += {c, '\0'};
  Write("a.yaml", unmarked_utf16);
  EXPECT_THAT(NamesOrErrors(sources()), ElementsAre(HasSubstr("without a byte-order mark")));
}

}  // namespace
}  // namespace pgsim::sim
