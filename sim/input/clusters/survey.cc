#include "sim/input/clusters/survey.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/input/clusters/anyscale.h"
#include "sim/input/clusters/group_dump.h"
#include "sim/input/clusters/helm.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/launcher.h"
#include "sim/input/clusters/lookup.h"
#include "sim/input/clusters/node_dump.h"
#include "sim/input/clusters/own_json.h"
#include "sim/input/clusters/skypilot.h"
#include "sim/input/clusters/usage_reports.h"

namespace pgsim::sim {
namespace {

// Objects that are merely passed over may have any shape, so this never fails.
std::string TextBelow(const Value& map, const std::vector<std::string>& keys) {
  const Value* value = &map;
  for (const std::string& key : keys) value = value == nullptr ? nullptr : value->Find(key);
  return value == nullptr ? "" : ValidUtf8(value->text);
}

std::vector<std::string> PathToClusterSpec(const std::string& kind) {
  if (kind == "RayCluster") return {"spec"};
  if (kind == "RayJob") return {"spec", "rayClusterSpec"};
  if (kind == "RayService") return {"spec", "rayClusterConfig"};
  if (kind == "RayCronJob") return {"spec", "jobTemplate", "rayClusterSpec"};
  return {};
}

void AddKubeRay(const Input& owner, const Input& spec, Survey& survey) {
  const Value& object = owner.value();
  const std::string name = TextBelow(object, {"metadata", "name"});
  survey.clusters.push_back({ClusterFormat::kKubeRay, spec, owner, TextBelow(object, {"kind"}),
                             TextBelow(object, {"metadata", "namespace"}),
                             name.empty() ? TextBelow(object, {"metadata", "generateName"}) : name});
}

void SurveyValue(const Input& input, const Input& owner, bool may_be_chart, Survey& survey);

void SurveyRayObject(const Input& object, const std::string& kind, Survey& survey) {
  std::vector<std::string> path = PathToClusterSpec(kind);
  const MaybeInput spec = Descend(object, path);
  const std::string field = path.back();
  path.back() = "clusterSelector";
  const MaybeInput selector = path.size() > 1 ? Descend(object, path) : std::nullopt;
  if (selector && !selector->value().items.empty()) {
    path.pop_back();
    if (const MaybeInput job = Descend(object, path))
      survey.guest_jobs.push_back({selector->value().items.front().text, *job});
    survey.dead_ends.push_back(
        {selector->location(),
         absl::StrCat("this ", kind, " runs on the existing cluster ",
                      Quoted(selector->value().items.front().text), ", whose own file has the nodes")});
  } else if (!spec) {
    // Early versions kept it under other names.
    const size_t known = survey.clusters.size();
    if (const MaybeInput outer = Child(object, "spec")) SurveyValue(*outer, object, false, survey);
    if (survey.clusters.size() > known) return;
    survey.dead_ends.push_back(
        {object.location(), absl::StrCat("this ", kind, " has no ", field, ", and so no nodes")});
  } else if (spec->Find("podTypes")) {
    survey.dead_ends.push_back(
        {spec->location(), "this is for the operator of Ray 1, which is not supported"});
  } else {
    AddKubeRay(object, *spec, survey);
  }
}

bool HoldsHeadGroup(const Value& value) {
  const Value* head = value.Find("headGroupSpec");
  return head != nullptr && head->Find("template") != nullptr;
}

// Those that are never part of something else.
std::optional<ClusterFormat> FormatOfDocument(const Value& document) {
  if (IsSnapshot(document)) return ClusterFormat::kSnapshot;
  if (IsOwnImport(document)) return ClusterFormat::kOwn;
  if (document.Find(kStatusKey) != nullptr) return ClusterFormat::kRayStatus;
  if (IsFreeMap(document)) return ClusterFormat::kFreeMap;
  if (IsSkyPilotTask(document)) return ClusterFormat::kSkyPilot;
  return std::nullopt;
}

// Goes down through lists, other operators' wrappers and umbrella charts. `owner` is the nearest object
// above.
void SurveyValue(const Input& input, const Input& owner, bool may_be_chart, Survey& survey) {
  const Value& value = input.value();
  const std::string kind = TextBelow(value, {"kind"});
  const bool is_document = input.location().path.empty();
  if (!PathToClusterSpec(kind).empty() && (is_document || value.Find("spec") != nullptr)) {
    SurveyRayObject(input, kind, survey);
  } else if (HoldsHeadGroup(value)) {
    AddKubeRay(owner, input, survey);
  } else if (const std::optional<ClusterFormat> format =
                 is_document ? FormatOfDocument(value) : std::nullopt) {
    const Input rows = input.Find(kStatusKey).value_or(input);
    survey.clusters.push_back({*format, rows, input, "", "", TextBelow(value, {"name"})});
  } else if (IsAnyscaleCompute(value)) {
    survey.clusters.push_back({ClusterFormat::kAnyscale, input, input});
  } else if (is_document && IsLauncherConfig(value)) {
    survey.clusters.push_back(
        {ClusterFormat::kLauncher, input, input, "", "", TextBelow(value, {"cluster_name"})});
  } else if (may_be_chart && IsHelmValues(value)) {
    survey.clusters.push_back({ClusterFormat::kHelm, input, input, "", "", input.location().path});
  } else if (input.is_list() && std::any_of(value.items.begin(), value.items.end(), IsNodeRow)) {
    survey.clusters.push_back({ClusterFormat::kNodeDump, input, input});
  } else if (IsPlacementGroupRow(value) ||
             std::any_of(value.items.begin(), value.items.end(), IsPlacementGroupRow)) {
    survey.placement_group_dumps.push_back(input);
  } else if (input.is_list()) {
    for (const Input& item : input.Items()) SurveyValue(item, owner, false, survey);
  } else if (input.is_map()) {
    for (const auto& [key, child] : input.Entries()) {
      const bool names_chart = key == "values" || key == "valuesObject" || absl::StrContains(key, "ray") ||
                               child.value().Find("additionalWorkerGroups") != nullptr;
      if (!child.value().is_scalar()) SurveyValue(child, kind.empty() ? owner : input, names_chart, survey);
    }
  }
}

std::string WhyUnrecognised(const std::vector<Value>& documents) {
  if (documents.empty()) return "there is nothing in it";
  const Value& first = documents.front();
  if (first.Find("steps") != nullptr && first.Find("nodes") != nullptr)
    return "this is a scenario, not a cluster file";
  if (first.Find("cluster_resources") != nullptr || first.Find("node:__internal_head__") != nullptr) {
    return "these are a cluster's totals, not what each node has; use ray.nodes()";
  }
  std::vector<std::string> kinds;
  std::set<std::string> seen;
  for (const Value& document : documents) {
    const std::string kind = TextBelow(document, {"kind"});
    if (!kind.empty() && seen.insert(kind).second) kinds.push_back(kind);
  }
  if (kinds.empty()) {
    return "not a cluster file; expected a KubeRay manifest, Helm values, a file for `ray up`, SkyPilot or "
           "Anyscale, a snapshot, or a dump of nodes or of placement groups";
  }
  return absl::StrCat("found no RayCluster, RayJob, RayService or RayCronJob, only ", ListOf(kinds));
}

// A slip in a file's first lines can make YAML read them as a document of their own, which no reader takes.
void RefuseStrayLines(const Input& document) {
  const std::string& text = document.value().text;
  if (const std::string found = InvisibleCharacterIn(text); !found.empty()) {
    return document.Fail(
        absl::StrCat(Quoted(text), " holds ", found, ", so it is not read as a key; retype it"));
  }
  if (absl::StrContains(text, ':'))
    return document.Fail(Quoted(text) + " is not read as a key; put a space after the colon");
  for (const char* key : {"max_workers", "head_node_type", "idle_timeout_minutes", "head_start_ray_commands",
                          "worker_start_ray_commands", "workerGroupSpecs", "enableInTreeAutoscaling"}) {
    if (const MaybeInput stray = document.Find(key))
      stray->Fail("this stands in a document of its own, apart from any cluster; check its indentation");
  }
}

// From the shortest to the most exact.
std::vector<std::string> NamesOf(const FoundCluster& cluster) {
  std::vector<std::string> names;
  if (!cluster.name.empty()) names.push_back(cluster.name);
  if (!cluster.name_space.empty()) names.push_back(absl::StrCat(cluster.name_space, "/", cluster.name));
  if (!cluster.kind.empty()) names.push_back(absl::StrCat(cluster.kind, "/", cluster.name));
  const SourceLocation location = cluster.owner.location();
  names.insert(names.end(), {location.file, absl::StrCat(location.file, ":", location.line)});
  return names;
}

std::vector<std::string> DistinctNames(const std::vector<FoundCluster>& clusters) {
  std::map<std::string, int> uses;
  for (const FoundCluster& cluster : clusters) {
    for (const std::string& name : NamesOf(cluster)) ++uses[name];
  }
  std::vector<std::string> distinct;
  for (const FoundCluster& cluster : clusters) {
    const std::vector<std::string> names = NamesOf(cluster);
    distinct.push_back(
        *std::find_if(names.begin(), names.end() - 1, [&](const auto& name) { return uses[name] == 1; }));
  }
  return distinct;
}

}  // namespace

absl::Status SurveyFile(const std::vector<Value>& documents, Reading& reading, Survey& survey) {
  const auto findings = [&] {
    return survey.clusters.size() + survey.placement_group_dumps.size() + survey.dead_ends.size();
  };
  const size_t before = findings();
  std::vector<Input> passed_over;
  for (const Value& document : documents) {
    const size_t known = findings();
    const Input input(document, reading);
    if (!document.is_scalar() && document.items.empty() && documents.size() == 1) {
      survey.dead_ends.push_back({input.location(), "the list is empty"});
    }
    SurveyValue(input, input, true, survey);
    if (findings() == known) passed_over.push_back(input);
  }
  if (findings() > before) std::ranges::for_each(passed_over, RefuseStrayLines);
  if (!reading.status.ok() || findings() > before) return reading.status;
  return SourceLocation{reading.file, documents.empty() ? 0 : documents.front().line, 1}.Error(
      WhyUnrecognised(documents));
}

absl::StatusOr<FoundCluster> ChooseCluster(const std::vector<FoundCluster>& clusters,
                                           const std::string& name) {
  std::vector<FoundCluster> matches;
  for (const FoundCluster& cluster : clusters) {
    const std::vector<std::string> names = NamesOf(cluster);
    const auto is_wanted = [&](const std::string& known) { return absl::EqualsIgnoreCase(known, name); };
    if (name.empty() || std::any_of(names.begin(), names.end(), is_wanted)) matches.push_back(cluster);
  }
  if (matches.size() == 1) return matches.front();
  const std::vector<std::string> names = DistinctNames(matches.empty() ? clusters : matches);
  if (matches.empty()) {
    const std::string hint = DidYouMean(name, names);
    return SourceLocation{"--cluster-name " + name}.Error(
        "no cluster has this name" + (hint.empty() ? "; there is " + ListOf(names, 12) : hint));
  }
  return matches[1].owner.location().Error(absl::StrCat(
      "found ", matches.size(), " clusters; choose with --cluster-name ", ListOf(names, 12, "or")));
}

}  // namespace pgsim::sim
