#include "sim/input/jobs/serve_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"
#include "sim/input/clusters/survey.h"
#include "sim/input/documents/yaml.h"
#include "sim/input/jobs/serve_config.h"

namespace pgsim::sim {
namespace {

// The text of a block scalar on the lines and at the indentation that it has in the file, so that parsing it
// gives the file's positions. Empty if it is written in another style.
std::optional<std::string> AsInTheFile(const Value& scalar, const std::string& file_text) {
  const std::vector<absl::string_view> lines = absl::StrSplit(file_text, '\n');
  const std::vector<absl::string_view> own =
      absl::StrSplit(absl::StripTrailingAsciiWhitespace(scalar.text), '\n');
  if (scalar.line + own.size() > lines.size()) return std::nullopt;
  std::string text(scalar.line, '\n');
  for (size_t index = 0; index < own.size(); ++index) {
    const absl::string_view line = lines[scalar.line + index];
    if (absl::StripAsciiWhitespace(line) != absl::StripAsciiWhitespace(own[index])) return std::nullopt;
    // A document's marker counts only at the start of a line.
    absl::StrAppend(&text, absl::StartsWith(own[index], "---") ? own[index] : line, "\n");
  }
  return text;
}

absl::StatusOr<Value> ParseEmbedded(const Input& written, const RayService& service) {
  const SourceLocation location = written.location();
  if (written.value().kind != Value::Kind::kText)
    return location.Error("KubeRay refuses this unless it is YAML in a string; write `serveConfigV2: |`");
  const std::optional<std::string> in_place = AsInTheFile(written.value(), service.file_text);
  absl::StatusOr<std::vector<Value>> documents =
      ParseYamlDocuments(in_place ? service.file : "the string", in_place.value_or(written.value().text));
  if (!documents.ok()) return in_place ? documents.status() : location.Error(MessageOf(documents.status()));
  if (documents->size() != 1) return location.Error("expected one Serve config");
  if (!in_place) PlaceAt(documents->front(), location);
  return std::move(documents->front());
}

void AddVariablesOf(const MaybeInput& group, StartVariables& variables) {
  const std::vector<Input> containers = ItemsOf(Descend(group, {"template", "spec", "containers"}));
  if (!containers.empty()) AddContainerVariables(Child(containers.front(), "env"), variables);
}

// Serve's controller has those of the head, but an engine may run on any node.
StartVariables VariablesOf(const MaybeInput& cluster) {
  StartVariables variables;
  for (const Input& workers : ItemsOf(Child(cluster, "workerGroupSpecs"))) AddVariablesOf(workers, variables);
  std::erase_if(variables, [](const auto& entry) { return !entry.first.starts_with("VLLM_"); });
  StartVariables of_head;
  AddVariablesOf(Child(cluster, "headGroupSpec"), of_head);
  variables.merge(of_head);
  return variables;
}

}  // namespace

absl::StatusOr<JobFile> ReadRayService(const RayService& service) {
  Reading reading{service.file};
  const Input spec(service.spec, reading, "spec");
  const MaybeInput written = RequiredChild(spec, "serveConfigV2");
  const StartVariables variables = VariablesOf(Child(spec, "rayClusterConfig"));
  PGSIM_RETURN_IF_ERROR(reading.status);
  PGSIM_ASSIGN_OR_RETURN(const Value config, ParseEmbedded(written.value_or(spec), service));
  JobFile jobs = ReadServeConfig(Input(config, reading), variables);
  PGSIM_RETURN_IF_ERROR(reading.status);
  jobs.has_cluster = true;
  return jobs;
}

absl::StatusOr<std::optional<JobFile>> ReadServeFile(const ClusterFile& text,
                                                     const std::vector<Value>& documents,
                                                     const JobSurroundings& around) {
  Reading reading{text.name};
  if (documents.size() == 1 && IsServeConfig(documents.front())) {
    JobFile jobs = ReadServeConfig(Input(documents.front(), reading), {});
    PGSIM_RETURN_IF_ERROR(reading.status);
    return jobs;
  }
  Survey survey;
  if (!SurveyFile(documents, reading, survey).ok() ||
      std::ranges::count(survey.clusters, "RayService", &FoundCluster::kind) == 0)
    return std::nullopt;
  // With one, the name is that of the cluster in another file.
  PGSIM_ASSIGN_OR_RETURN(
      const FoundCluster found,
      ChooseCluster(survey.clusters, survey.clusters.size() == 1 ? "" : around.cluster_name));
  const Value* spec = found.owner.value().Find("spec");
  if (found.kind != "RayService" || spec == nullptr) return std::nullopt;
  return ReadRayService({text.name, text.bytes, *spec});
}

}  // namespace pgsim::sim
