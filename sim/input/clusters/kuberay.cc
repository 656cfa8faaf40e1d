#include "sim/input/clusters/kuberay.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/kuberay_keys.h"
#include "sim/input/clusters/kuberay_rules.h"
#include "sim/input/clusters/ray_job.h"
#include "sim/input/clusters/ray_release.h"

namespace pgsim::sim {
namespace {

constexpr double kKubeRayIdleSeconds = 60;

bool OverwritesCommand(const MaybeInput& object) {
  const MaybeInput flag = Descend(object, {"metadata", "annotations", "ray.io/overwrite-container-cmd"});
  return absl::EqualsIgnoreCase(TextOf(flag), "true");
}

KubeRayGroup ReadGroupSpec(const Input& spec, const Input& owner, Import& import) {
  const MaybeInput pod_template = RequiredChild(spec, "template");
  const MaybeInput pod = RequiredChild(pod_template, "spec");
  const MaybeInput list = RequiredChild(pod, "containers");
  const std::vector<Input> containers = ItemsOf(list);
  if (list && containers.empty()) list->Fail("a pod needs a container");
  const MaybeInput container = containers.empty() ? std::nullopt : MaybeInput(containers.front());
  if (containers.size() > 1) {
    import.Note(LocationOf(container),
                absl::StrCat("of ", containers.size(), " containers, only this one runs Ray"));
  }
  CheckPodKeys(pod_template, container, import);
  return {.location = spec.location(),
          .pod = {.group_resources = Child(spec, "resources"),
                  .start_params = Child(spec, "rayStartParams"),
                  .container_resources = Child(container, "resources"),
                  .command = Child(container, "command"),
                  .args = Child(container, "args"),
                  .env = Child(container, "env"),
                  .node_selector = Child(pod, "nodeSelector"),
                  .affinity = Child(pod, "affinity"),
                  .gpu_share = Descend(pod_template, {"metadata", "annotations", "gpu-fraction"}),
                  .overwrites_command = OverwritesCommand(owner) || OverwritesCommand(pod_template)},
          .labels = Child(spec, "labels"),
          .restart_policy = Child(pod, "restartPolicy")};
}

KubeRayGroup ReadWorkerSpec(const Input& spec, const Input& owner, Import& import) {
  CheckWorkerGroupKeys(spec, import);
  KubeRayGroup group = ReadGroupSpec(spec, owner, import);
  group.name = TextOf(RequiredChild(spec, "groupName"));
  group.size = {.replicas = Child(spec, "replicas"),
                .min = Child(spec, "minReplicas"),
                .max = Child(spec, "maxReplicas"),
                .nodes_per_replica = Child(spec, "numOfHosts")};
  group.idle_timeout = Child(spec, "idleTimeoutSeconds");
  group.suspend = Child(spec, "suspend");
  group.priority = Child(spec, "priority");
  return group;
}

absl::Status BuildKubeRayGroup(const KubeRayGroup& fields, const MaybeInput& idle_timeout,
                               GroupBuilder& builder) {
  SizeFields size = builder.is_head() ? SizeFields{.default_max = 0} : fields.size;
  if (IsTrue(fields.suspend)) {
    size = {.nodes_per_replica = size.nodes_per_replica, .default_max = 0};
    builder.import().Note(LocationOf(fields.suspend),
                          Quoted(fields.name) + " is suspended, so the file gives it no nodes");
  }
  PGSIM_RETURN_IF_ERROR(builder.SetSize(size));
  builder.SetIdleTimeout(fields.idle_timeout ? fields.idle_timeout : idle_timeout, 1, kKubeRayIdleSeconds);
  builder.OfferLabels(fields.labels);
  PGSIM_RETURN_IF_ERROR(ReadPodResources(fields.pod, builder));
  builder.OfferNodeGroupLabel(fields.name);
  builder.Finish("nothing passes an amount to Ray, which then goes by what it finds on the machine");
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadKubeRayGroups(const std::vector<KubeRayGroup>& groups, const MaybeInput& settings,
                               Import& import) {
  const MaybeInput autoscaling = Child(settings, "enableInTreeAutoscaling");
  if (autoscaling && !import.overrides.autoscaling()) {
    RefuseVariable(*autoscaling, SetFlag("", "autoscaling", "true"));
    import.cluster.autoscaling = IsTrue(autoscaling);
  }
  std::vector<std::pair<std::string, SourceLocation>> written;
  for (const KubeRayGroup& group : groups) written.emplace_back(group.name, group.location);
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(written));
  const MaybeInput idle_timeout = Descend(settings, {"autoscalerOptions", "idleTimeoutSeconds"});
  for (size_t index = 0; index < groups.size(); ++index) {
    GroupBuilder builder(import, names[index], groups[index].location);
    PGSIM_RETURN_IF_ERROR(BuildKubeRayGroup(groups[index], idle_timeout, builder));
  }
  CheckKubeRayRules(groups, settings, import);
  return absl::OkStatus();
}

absl::Status ReadKubeRay(const Input& owner, const Input& spec, Import& import) {
  const MaybeInput head = RequiredChild(spec, "headGroupSpec");
  if (!head) return absl::OkStatus();
  CheckClusterKeys(owner, spec, import);
  ReadOwnWorkload(owner, import);
  std::vector<KubeRayGroup> groups = {ReadGroupSpec(*head, owner, import)};
  for (const Input& worker : ItemsOf(Child(spec, "workerGroupSpecs"))) {
    groups.push_back(ReadWorkerSpec(worker, owner, import));
  }
  const std::vector<Input> containers = ItemsOf(Descend(head, {"template", "spec", "containers"}));
  ReadRelease(Child(spec, "rayVersion"), containers.empty() ? "" : TextOf(Child(containers.front(), "image")),
              import);
  CheckManifest(groups, owner, spec, import);
  CheckHeadServices(groups.front(), owner, spec, import);
  return ReadKubeRayGroups(groups, spec, import);
}

}  // namespace pgsim::sim
