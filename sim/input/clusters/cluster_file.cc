#include "sim/input/clusters/cluster_file.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/anyscale.h"
#include "sim/input/clusters/group_dump.h"
#include "sim/input/clusters/helm.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/kuberay.h"
#include "sim/input/clusters/launcher.h"
#include "sim/input/clusters/node_dump.h"
#include "sim/input/clusters/node_words.h"
#include "sim/input/clusters/own_json.h"
#include "sim/input/clusters/ray_job.h"
#include "sim/input/clusters/skypilot.h"
#include "sim/input/clusters/slurm.h"
#include "sim/input/clusters/snapshot.h"
#include "sim/input/clusters/survey.h"
#include "sim/input/clusters/syntax.h"
#include "sim/input/clusters/usage_reports.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/shell/script.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

// What every Input of a file points into.
struct ParsedFile {
  Reading reading;
  std::vector<Value> documents;
};

// Rows saved one to a line, as `jq -c` does, are one list.
void JoinNodeRows(std::vector<Value>& documents) {
  if (documents.empty() || !std::all_of(documents.begin(), documents.end(), IsNodeRow)) return;
  Value rows{.kind = Value::Kind::kList, .line = documents.front().line, .column = documents.front().column};
  rows.items.swap(documents);
  documents.push_back(std::move(rows));
}

absl::Status ReadFoundCluster(const FoundCluster& found, Import& import) {
  import.cluster.name = found.name;
  switch (found.format) {
    case ClusterFormat::kKubeRay:
      return ReadKubeRay(found.owner, found.input, import);
    case ClusterFormat::kHelm:
      return ReadHelmValues(found.input, import);
    case ClusterFormat::kLauncher:
      return ReadLauncherConfig(found.input, import);
    case ClusterFormat::kSkyPilot:
      return ReadSkyPilotTask(found.input, import);
    case ClusterFormat::kAnyscale:
      return ReadAnyscaleCompute(found.input, import);
    case ClusterFormat::kSnapshot:
      return ReadSnapshot(found.input, import);
    case ClusterFormat::kRayStatus:
      return ReadRayStatus(found.input, import);
    case ClusterFormat::kFreeMap:
      return ReadFreeMap(found.input, import);
    case ClusterFormat::kOwn:
      return ReadOwnImport(found.input, import);
    case ClusterFormat::kNodeDump:
      return ReadNodeDump(found.input, import);
  }
  return absl::InternalError("unknown cluster format");
}

absl::Status ApplyClusterOverrides(Import& import) {
  ImportedCluster& cluster = import.cluster;
  cluster.autoscaling = import.overrides.autoscaling().value_or(cluster.autoscaling);
  // On other nodes than the cluster had, what waited there may well start.
  if (import.overrides.changes_nodes() || import.overrides.Ignores("waiting")) {
    for (LiveWork& work : cluster.work) work.seen_waiting = false;
    for (DumpedGroup& group : cluster.placement_groups)
      group.seen_waiting &= import.dump_source != DumpSource::kSnapshot || group.state != "PENDING";
  }
  const std::optional<int> most = import.overrides.max_workers();
  if (!most) return absl::OkStatus();
  cluster.max_workers = *most;
  int64_t workers = -1;
  for (const NodeGroup& group : cluster.groups) workers += group.count;
  if (workers <= *most) return absl::OkStatus();
  return SourceLocation{SetFlag("", "max_workers", absl::StrCat(*most))}.Error("the cluster starts with " +
                                                                               CountOf(workers, "worker"));
}

absl::Status ReadSurveyed(const Survey& survey, const std::string& cluster_name, Import& import) {
  if (survey.clusters.empty() && survey.placement_group_dumps.empty()) {
    return survey.dead_ends.front().location.Error(survey.dead_ends.front().text);
  }
  for (const ImportNote& dead_end : survey.dead_ends)
    import.Note(dead_end.location, "skipped: " + dead_end.text);
  if (survey.clusters.empty()) {
    import.Note(survey.placement_group_dumps.front().location(),
                "these are placement groups without nodes; add the output of `ray list nodes --format json`");
    PGSIM_RETURN_IF_ERROR(import.overrides.BindGroups({}));
  } else {
    PGSIM_ASSIGN_OR_RETURN(const FoundCluster found, ChooseCluster(survey.clusters, cluster_name));
    PGSIM_RETURN_IF_ERROR(CheckKeysAreVisible(found.owner));
    PGSIM_RETURN_IF_ERROR(ReadFoundCluster(found, import));
    for (const GuestJob& job : survey.guest_jobs) {
      // Only a manifest tells the name that the cluster has in Kubernetes.
      if (found.format != ClusterFormat::kKubeRay || job.cluster == found.name)
        ReadEntrypoint(job.spec, import);
    }
    SettleTrainVersion(import);
  }
  PGSIM_RETURN_IF_ERROR(ApplyClusterOverrides(import));
  for (const Input& dump : survey.placement_group_dumps) PGSIM_RETURN_IF_ERROR(CheckKeysAreVisible(dump));
  if (import.cluster.placement_groups.empty() && import.cluster.work.empty())
    return ReadPlacementGroupDumps(survey.placement_group_dumps, import);
  if (!survey.placement_group_dumps.empty()) {
    return survey.placement_group_dumps.front().location().Error(
        "the other file already tells what its nodes hold; give these groups with `ray list nodes`");
  }
  std::vector<std::string> names;
  for (const DumpedGroup& group : import.cluster.placement_groups) names.push_back(group.name);
  return import.overrides.BindPlacementGroups(names);
}

}  // namespace

std::string ImportNote::Message() const {
  return location.file.empty() ? text : MessageOf(location.Error(text));
}

absl::StatusOr<ImportedCluster> ImportCluster(const std::vector<ClusterFile>& files,
                                              const ImportOptions& options) {
  if (files.empty()) return absl::InvalidArgumentError("no cluster file was given");
  PGSIM_ASSIGN_OR_RETURN(Overrides overrides, Overrides::Parse(options.overrides));
  Import import{options.instance_types, std::move(overrides)};
  std::deque<ParsedFile> parsed;
  Survey survey;
  for (const ClusterFile& file : files) {
    PGSIM_ASSIGN_OR_RETURN(const std::string text, DecodeText(file.name, file.bytes));
    if (IsShellScript(file.name, text)) {
      if (files.size() > 1)
        return SourceLocation{file.name}.Error("a Slurm script cannot be joined with other files");
      PGSIM_RETURN_IF_ERROR(ReadSlurmScript(file.name, text, import));
      PGSIM_RETURN_IF_ERROR(ApplyClusterOverrides(import));
      PGSIM_RETURN_IF_ERROR(import.overrides.BindPlacementGroups({}));
      SettleTrainVersion(import);
      return std::move(import.cluster);
    }
    ParsedFile& next = parsed.emplace_back(ParsedFile{{file.name}});
    PGSIM_ASSIGN_OR_RETURN(next.documents, ParseAnySyntax(file, import.cluster.notes));
    JoinNodeRows(next.documents);
    PGSIM_RETURN_IF_ERROR(SurveyFile(next.documents, next.reading, survey));
  }
  const absl::Status outcome = ReadSurveyed(survey, options.cluster_name, import);
  // Readers go on with defaults after a fault in a file, so that fault is the cause of any other.
  for (const ParsedFile& file : parsed) PGSIM_RETURN_IF_ERROR(file.reading.status);
  PGSIM_RETURN_IF_ERROR(outcome);
  for (const ClusterFile& file : files) {
    std::optional<RayService>& service = import.cluster.service;
    if (service && service->file == file.name)
      service->file_text = DecodeText(file.name, file.bytes).value_or("");
  }
  return std::move(import.cluster);
}

absl::StatusOr<ImportedCluster> DescribeCluster(const std::vector<std::string>& descriptions,
                                                const ImportOptions& options) {
  if (!options.cluster_name.empty()) return absl::InvalidArgumentError("--cluster-name needs --cluster");
  PGSIM_ASSIGN_OR_RETURN(Overrides overrides, Overrides::Parse(options.overrides));
  Import import{options.instance_types, std::move(overrides)};
  PGSIM_RETURN_IF_ERROR(ReadNodeWords(descriptions, import));
  PGSIM_RETURN_IF_ERROR(ApplyClusterOverrides(import));
  PGSIM_RETURN_IF_ERROR(import.overrides.BindPlacementGroups({}));
  import.cluster.name = absl::StrJoin(descriptions, " + ");
  return std::move(import.cluster);
}

bool IsSnapshot(const Value& document) { return document.Find("pgsim_snapshot") != nullptr; }

absl::StatusOr<ImportedCluster> ImportSnapshot(const std::string& file, const Value& document,
                                               const ImportOptions& options) {
  PGSIM_ASSIGN_OR_RETURN(Overrides overrides, Overrides::Parse(options.overrides));
  Import import{options.instance_types, std::move(overrides)};
  Reading reading{file};
  const absl::Status outcome = ReadSnapshot(Input(document, reading), import);
  PGSIM_RETURN_IF_ERROR(reading.status);
  PGSIM_RETURN_IF_ERROR(outcome);
  PGSIM_RETURN_IF_ERROR(ApplyClusterOverrides(import));
  return std::move(import.cluster);
}

std::string SuggestedOverride(const NodeGroup& group, const std::string& resource) {
  if (resource == kOpenModel) return SetFlag(group.name, absl::StrCat(kModelResourcePrefix, "MODEL"), "1");
  const auto likely = group.likely.find(resource);
  if (likely == group.likely.end()) return SetFlag(group.name, resource, "...");
  return SetFlag(group.name, resource,
                 absl::StrReplaceAll(FormatQuantity(resource, likely->second), {{" ", ""}}));
}

}  // namespace pgsim::sim
