#include "sim/api/saved_scenario.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "sim/output/import_report.h"
#include "sim/output/json_writer.h"

namespace pgsim::sim {
namespace {

using Document = nlohmann::ordered_json;

constexpr const char* kSavedFile = "scenario.json";

bool IsPiped(const std::string& file) {
  std::error_code unused;
  return !file.empty() && (file.starts_with("/dev/") || !std::filesystem::is_regular_file(file, unused));
}

Document DocumentOf(const Value& value) {
  JsonWriter json;
  json.Put(value);
  return Document::parse(std::move(json).Finish());
}

void MoveJobsIn(const std::vector<Job>& jobs, Document& document, Options& options) {
  for (const Job& job : jobs) document["steps"].push_back(DocumentOf(job.step));
  options.job.clear();
  options.jobs.clear();
  options.arguments.clear();
}

void MoveNodesIn(Scenario scenario, Document& document, Options& options) {
  scenario.steps.clear();
  Document cluster = Document::parse(ImportJson(scenario));
  for (const char* key : {"name", "steps"}) cluster.erase(key);
  for (const char* key : {"cluster", "set"}) document.erase(key);
  document.update(cluster);
  options.cluster.clear();
  options.nodes.clear();
  options.overrides.clear();
  options.cluster_name.clear();
  options.instance_types.clear();
}

SavedScenario IfItReplays(const Document& document, const Options& options) {
  std::string text = document.dump(2) + "\n";
  if (!LoadCases(Question::kRun, {{kSavedFile, text}}, options).front().scenario.ok()) return {kSavedFile};
  return {kSavedFile, std::move(text), ReplayPrefix(kSavedFile, options)};
}

}  // namespace

SavedScenario SavedScenarioOf(const Case& source, const Scenario& scenario, const Options& options,
                              const std::string& token) {
  const bool has_piped_cluster =
      std::ranges::any_of(options.cluster, [](const Source& file) { return IsPiped(file.name); });
  if (!IsPiped(source.file) && !has_piped_cluster) return {};
  Document document = DocumentOf(source.document);
  Options again = options;
  again.only.clear();
  again.replay = token;
  MoveJobsIn(source.jobs, document, again);
  const bool has_own_nodes = document.contains("nodes") || document.contains("hosts");
  if (has_own_nodes && options.cluster.empty() && options.nodes.empty()) return IfItReplays(document, again);

  Document whole = document;
  Options alone = again;
  MoveNodesIn(scenario, whole, alone);
  const SavedScenario saved = IfItReplays(whole, alone);
  // The nodes alone lack a dump's groups, which its file still has.
  return saved.text.empty() && !has_piped_cluster ? IfItReplays(document, again) : saved;
}

}  // namespace pgsim::sim
