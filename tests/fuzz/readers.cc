#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/input/clusters/cluster_file.h"
#include "sim/input/clusters/slurm_allocation.h"
#include "sim/input/jobs/job_words.h"
#include "sim/input/jobs/launch_script.h"
#include "sim/input/scenarios/imported.h"
#include "sim/input/scenarios/read_scenario.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/scenario/cluster_plan.h"
#include "sim/scenario/compile.h"
#include "sim/scenario/size_limits.h"
#include "tests/fuzz/targets.h"

namespace pgsim::sim {
namespace {

constexpr double kMostFuzzedCopies = 64;
constexpr size_t kMostFuzzedCases = 4;

const ReadOptions& PlainReadOptions() {
  static const auto* const kOptions = new ReadOptions();
  return *kOptions;
}

double CopiesMadeBy(const std::vector<Step>& steps) {
  double copies = 0;
  for (const Step& step : steps) {
    double own = NestedSteps(step) == nullptr ? 0 : CopiesMadeBy(*NestedSteps(step));
    if (const auto* group = std::get_if<GroupStep>(&step.action)) {
      for (const BundleSpec& bundle : group->bundles) own += bundle.count;
    } else if (const auto* work = std::get_if<WorkStep>(&step.action)) {
      own = (own + 1) * work->count.value_or(1);
    } else if (const auto* add = std::get_if<AddNodeStep>(&step.action)) {
      own = add->node.count.value_or(1);
    }
    copies += own;
  }
  return copies;
}

bool IsSmall(const Scenario& scenario) {
  double copies = CopiesMadeBy(scenario.steps);
  for (const NodeSpec& node : scenario.nodes) {
    copies += std::max(node.count.value_or(1), node.min_count.value_or(0)) + node.nodes_per_replica - 1;
    // A loop grows a group to its maximum, however few its steps.
    if (SpareCount(scenario, node) > kMostFuzzedCopies) return false;
  }
  return copies <= kMostFuzzedCopies;
}

void ReadAndCompile(const std::string& file, const std::string& bytes) {
  const std::vector<absl::StatusOr<Value>> documents = ReadDocuments(file, bytes);
  Require(!documents.empty(), "a file gives a scenario or an error");
  for (size_t i = 0; i < std::min(documents.size(), kMostFuzzedCases); ++i) {
    if (!IsAccepted(documents[i].status(), file)) continue;
    if (const auto scenario = ReadSmallScenario(file, *documents[i]))
      IsAccepted(Compile(*scenario).status(), file);
  }
}

}  // namespace

void Require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken: " + promise);
}

bool IsAccepted(const absl::Status& status, const std::string& file) {
  Require(status.ok() || (absl::IsInvalidArgument(status) && MessageOf(status).starts_with(file + ":")),
          "an error names its file: " + status.ToString());
  return status.ok();
}

std::optional<Scenario> ReadSmallScenario(const std::string& file, const Value& document) {
  if (document.Find("cluster") != nullptr) return std::nullopt;
  absl::StatusOr<Scenario> scenario = ReadScenario(file, document, PlainReadOptions());
  if (!IsAccepted(scenario.status(), file) || !IsAccepted(CheckSizes(*scenario), file) || !IsSmall(*scenario))
    return std::nullopt;
  return *std::move(scenario);
}

void FuzzJson(const std::string& bytes) {
  ReadAndCompile("f.json", bytes);
  std::vector<std::string> words = absl::StrSplit(bytes, absl::MaxSplits(' ', 8));
  // Any other first word could name a file.
  if (!words.front().starts_with('{')) words.insert(words.begin(), "verl");
  IsAccepted(ParseJobWords(words, {}).status(), kJobSource);
}

void FuzzShell(const std::string& bytes) {
  // With files of its own, a script reads none of this machine's.
  const ScriptSetting setting{.origin = {"f.sh"},
                              .variable = [](const std::string&) { return std::nullopt; },
                              .files = {{{"a.sh", "N=2"}}}};
  static_cast<void>(ReadLaunchScript(bytes, setting, {}));
  static_cast<void>(ReadSlurmAllocation("f.sh", bytes));
}

void FuzzYaml(const std::string& bytes) {
  ReadAndCompile("f.yaml", bytes);
  const absl::StatusOr<ImportedCluster> cluster =
      ImportCluster({{"f.yaml", bytes}}, PlainReadOptions().import);
  if (!IsAccepted(cluster.status(), "f.yaml")) return;
  Scenario scenario{.location = {"f.yaml"}};
  UseCluster(*cluster, scenario);
  if (IsSmall(scenario)) IsAccepted(Compile(scenario).status(), "f.yaml");
}

}  // namespace pgsim::sim
