#include "sim/input/clusters/helm.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/keys.h"
#include "sim/input/clusters/kuberay.h"
#include "sim/input/clusters/ray_release.h"

namespace pgsim::sim {
namespace {

constexpr const char* kChartDefaults = R"(
head:
  resources: {limits: {cpu: 1, memory: 5Gi}, requests: {cpu: 1, memory: 5Gi}}
worker:
  groupName: workergroup
  replicas: 1
  minReplicas: 1
  maxReplicas: 5
  resources: &small {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1, memory: 1Gi}}
additionalWorkerGroups:
  smallGroup: {disabled: true, replicas: 0, minReplicas: 0, maxReplicas: 5, resources: *small}
)";
constexpr const char* kDefaultContainer = "{limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1, memory: 1Gi}}";

bool HasAnyKey(const Value* map, const std::vector<std::string>& keys) {
  return map != nullptr &&
         std::any_of(keys.begin(), keys.end(), [&](const auto& key) { return map->Find(key); });
}

Value& Slot(Value& map, const std::string& key) {
  if (const Value* found = map.Find(key)) return map.items[found - map.items.data()];
  map.keys.push_back({key, map.line, map.column});
  return map.items.emplace_back();
}

// As Helm merges: map by map, and a null removes the default. Lists the paths of what was filled in.
void MergeDefaults(const Value& defaults, const std::string& path, Value& map,
                   std::vector<std::string>& filled) {
  for (size_t entry = 0; entry < defaults.keys.size() && map.kind == Value::Kind::kMap; ++entry) {
    const std::string& key = defaults.keys[entry].text;
    const std::string child = absl::StrCat(path, path.empty() ? "" : ".", key);
    if (map.Find(key) != nullptr) {
      MergeDefaults(defaults.items[entry], child, Slot(map, key), filled);
      continue;
    }
    Value& slot = Slot(map, key) = defaults.items[entry];
    Relocate(slot, map.line, map.column);
    filled.push_back(child);
  }
}

// What the chart's template does beyond merging: a default container, and an old name for the parameters.
void ApplyTemplateDefaults(const std::string& path, bool is_additional, Value& group,
                           std::vector<std::string>& filled) {
  if (group.kind != Value::Kind::kMap) return;
  const Value* resources = group.Find("resources");
  if (is_additional && (resources == nullptr || (resources->items.empty() && resources->text.empty()))) {
    Slot(group, "resources") = BuiltInYaml(kDefaultContainer, group);
    filled.push_back(path + ".resources");
  }
  const Value* old_params = group.Find("initArgs");
  if (old_params == nullptr || old_params->keys.empty()) return;
  const Value renamed = *old_params;
  Value& params = Slot(group, "rayStartParams");
  if (params.kind == Value::Kind::kNull) params = renamed;
  for (size_t entry = 0; entry < renamed.keys.size() && params.kind == Value::Kind::kMap; ++entry) {
    Slot(params, renamed.keys[entry].text) = renamed.items[entry];
  }
}

Value WithChartDefaults(Value values, std::vector<std::string>& filled) {
  MergeDefaults(BuiltInYaml(kChartDefaults, values), "", values, filled);
  for (const char* key : {"head", "worker"}) ApplyTemplateDefaults(key, false, Slot(values, key), filled);
  Value& additional = Slot(values, "additionalWorkerGroups");
  for (size_t entry = 0; entry < additional.keys.size(); ++entry) {
    ApplyTemplateDefaults("additionalWorkerGroups." + additional.keys[entry].text, true,
                          additional.items[entry], filled);
  }
  return values;
}

KubeRayGroup ReadChartGroup(const std::string& name, const Input& group, const Input& values) {
  const auto overwrites = [](const Input& holder) {
    return absl::EqualsIgnoreCase(TextOf(Descend(holder, {"annotations", "ray.io/overwrite-container-cmd"})),
                                  "true");
  };
  return {.name = name,
          .location = group.location(),
          .pod = {.start_params = Child(group, "rayStartParams"),
                  .container_resources = Child(group, "resources"),
                  .command = Child(group, "command"),
                  .args = Child(group, "args"),
                  .env = Child(group, "containerEnv"),
                  .common_env = Descend(values, {"common", "containerEnv"}),
                  .node_selector = Child(group, "nodeSelector"),
                  .affinity = Child(group, "affinity"),
                  .gpu_share = Descend(group, {"annotations", "gpu-fraction"}),
                  .overwrites_command = overwrites(values) || overwrites(group)},
          .size = {.replicas = Child(group, "replicas"),
                   .min = Child(group, "minReplicas"),
                   .max = Child(group, "maxReplicas"),
                   .nodes_per_replica = Child(group, "numOfHosts")},
          .restart_policy = Child(group, "restartPolicy")};
}

std::vector<KubeRayGroup> ReadChartGroups(const Input& values) {
  std::vector<KubeRayGroup> groups;
  if (const MaybeInput head = RequiredChild(values, "head"))
    groups.push_back(ReadChartGroup("headgroup", *head, values));
  const MaybeInput worker = Child(values, "worker");
  if (worker && !IsTrue(Child(worker, "disabled"))) {
    groups.push_back(ReadChartGroup(TextOf(RequiredChild(worker, "groupName")), *worker, values));
  }
  const auto entries = EntriesOf(Child(values, "additionalWorkerGroups"));
  for (const auto& [name, group] : std::map<std::string, Input>(entries.begin(), entries.end())) {
    if (!IsTrue(Child(group, "disabled"))) groups.push_back(ReadChartGroup(name, group, values));
  }
  return groups;
}

// Helm's `default` function cannot tell 0 from nothing.
void DropZeroMaximum(MaybeInput& max, Import& import) {
  if (!max || max->value().kind != Value::Kind::kNumber || max->value().number != 0) return;
  import.Note(max->location(), "the chart takes 0 for no maximum");
  max.reset();
}

void NoteChartDefaults(const Input& values, const std::vector<KubeRayGroup>& groups,
                       std::vector<std::string> filled, Import& import) {
  const std::string prefix = values.location().path.empty() ? "" : values.location().path + ".";
  std::erase_if(filled, [&](const std::string& path) {
    return absl::StrContains(path, ".requests") ||
           std::none_of(groups.begin(), groups.end(), [&](const auto& group) {
             return absl::StartsWith(prefix + path + ".", group.location.path + ".");
           });
  });
  import.Note(values.location(),
              absl::StrCat("read as values for KubeRay's ray-cluster chart",
                           filled.empty() ? "" : ", with its defaults for ", ListOf(filled, 12)));
}

// The chart passes over any key that it does not know, among them several of a manifest's.
void CheckChartKeys(const Input& values, Import& import) {
  const std::vector<std::string> foreign = {"enableInTreeAutoscaling",
                                            "autoscalerOptions",
                                            "headGroupSpec",
                                            "workerGroupSpecs",
                                            "additionalWorkerGroups",
                                            "idleTimeoutSeconds",
                                            "suspend",
                                            "template",
                                            "limits",
                                            "requests",
                                            "env",
                                            "enabled"};
  CheckKeys(values, {.shaping = {"head", "worker", "additionalWorkerGroups"}, .misplaced = foreign}, import);
  const KnownKeys of_worker{
      .shaping = {"replicas", "minReplicas", "maxReplicas", "numOfHosts", "groupName", "rayStartParams",
                  "resources", "disabled", "containerEnv", "nodeSelector"},
      .harmless = {"containerName"},
      .misplaced = foreign};
  CheckKeys(Child(values, "worker"), of_worker, import);
  for (const auto& entry : EntriesOf(Child(values, "additionalWorkerGroups")))
    CheckKeys(entry.second, of_worker, import);
  KnownKeys of_head = of_worker;
  of_head.shaping.insert(of_head.shaping.end(), {"enableInTreeAutoscaling", "autoscalerOptions"});
  CheckKeys(Child(values, "head"), of_head, import);
}

}  // namespace

bool IsHelmValues(const Value& value) {
  if (value.kind != Value::Kind::kMap || value.Find("kind") != nullptr) return false;
  const Value* head = value.Find("head");
  const Value* worker = value.Find("worker");
  const std::vector<std::string> only_ray = {"rayStartParams", "initArgs", "groupName",
                                             "enableInTreeAutoscaling", "rayVersion"};
  if (value.Find("additionalWorkerGroups") != nullptr || HasAnyKey(head, only_ray) ||
      HasAnyKey(worker, only_ray)) {
    return true;
  }
  // Many charts have workers, so with nothing of Ray's to go by, nothing foreign may stand beside them.
  const std::vector<std::string> chart_keys = {
      "image",  "nameOverride", "fullnameOverride", "imagePullSecrets", "common",           "head",
      "worker", "service",      "annotations",      "labels",           "gcsFaultTolerance"};
  const bool only_chart_keys = std::all_of(value.keys.begin(), value.keys.end(), [&](const Value::Key& key) {
    return std::count(chart_keys.begin(), chart_keys.end(), key.text) > 0;
  });
  const Value* image = value.Find("image");
  const Value* repository = image == nullptr ? nullptr : image->Find("repository");
  const bool has_ray_image = repository != nullptr && absl::StrContains(repository->text, "rayproject/");
  const std::vector<std::string> shaping = {"resources",   "replicas", "minReplicas",
                                            "maxReplicas", "disabled", "containerEnv"};
  if (HasAnyKey(head, shaping)) return only_chart_keys || has_ray_image || worker != nullptr;
  return only_chart_keys && (has_ray_image || HasAnyKey(worker, shaping));
}

absl::Status ReadHelmValues(const Input& values, Import& import) {
  std::vector<std::string> filled;
  const Value merged = WithChartDefaults(values.value(), filled);
  Reading reading{values.location().file};
  const Input input(merged, reading, values.location().path);
  std::vector<KubeRayGroup> groups = ReadChartGroups(input);
  for (KubeRayGroup& group : groups) DropZeroMaximum(group.size.max, import);
  NoteChartDefaults(input, groups, filled, import);
  CheckChartKeys(input, import);
  const MaybeInput own_image = Descend(values, {"head", "image"});
  const MaybeInput image = own_image ? own_image : Child(values, "image");
  const MaybeInput repository = Child(image, "repository");
  ReadRelease(Descend(values, {"head", "rayVersion"}),
              (repository ? TextOf(repository) : "rayproject/ray") + ":" + TextOf(Child(image, "tag")),
              import);
  const absl::Status status = ReadKubeRayGroups(groups, Child(input, "head"), import);
  return reading.status.ok() ? status : reading.status;
}

}  // namespace pgsim::sim
