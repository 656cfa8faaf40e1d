#include "sim/input/clusters/kuberay_keys.h"

#include "sim/input/clusters/keys.h"

namespace pgsim::sim {
namespace {

// Those that shape a cluster at some level of a manifest, and so are misplaced at every other.
std::vector<std::string> ManifestKeys() {
  return {"headGroupSpec",
          "workerGroupSpecs",
          "enableInTreeAutoscaling",
          "autoscalerOptions",
          "groupName",
          "replicas",
          "minReplicas",
          "maxReplicas",
          "numOfHosts",
          "idleTimeoutSeconds",
          "rayStartParams",
          "resources",
          "limits",
          "requests",
          "nodeSelector",
          "affinity",
          "env",
          "entrypointNumCpus",
          "entrypointNumGpus",
          "entrypointResources",
          "serveConfigV2"};
}

}  // namespace

void CheckClusterKeys(const Input& owner, const Input& spec, Import& import) {
  CheckKeys(spec,
            {.shaping = {"headGroupSpec", "workerGroupSpecs", "enableInTreeAutoscaling", "autoscalerOptions"},
             .misplaced = ManifestKeys()},
            import);
  CheckKeys(Child(spec, "headGroupSpec"),
            {.shaping = {"rayStartParams", "resources", "labels", "template"},
             // There is one head, whatever the last four say.
             .harmless = {"serviceType", "headService", "enableIngress", "ingressOptions", "replicas",
                          "groupName", "minReplicas", "maxReplicas"},
             .misplaced = ManifestKeys(),
             .is_closed = true},
            import);
  const Value* kind = owner.value().Find("kind");
  if (&owner.value() == &spec.value() || kind == nullptr || !kind->text.starts_with("Ray")) return;
  CheckKeys(owner, {.misplaced = ManifestKeys()}, import);
  const MaybeInput outer = owner.Find("spec");
  if (!outer || &outer->value() == &spec.value()) return;
  CheckKeys(outer,
            {.shaping = {"entrypointNumCpus", "entrypointNumGpus", "entrypointResources", "serveConfigV2"},
             .harmless = {"serveConfig"},
             .misplaced = ManifestKeys()},
            import);
}

void CheckWorkerGroupKeys(const Input& group, Import& import) {
  CheckKeys(
      group,
      {.shaping = {"groupName", "replicas", "minReplicas", "maxReplicas", "numOfHosts", "suspend",
                   "idleTimeoutSeconds", "priority", "rayStartParams", "resources", "labels", "template"},
       .harmless = {"scaleStrategy"},
       .misplaced = ManifestKeys(),
       .is_closed = true},
      import);
}

void CheckPodKeys(const MaybeInput& pod_template, const MaybeInput& container, Import& import) {
  CheckKeys(pod_template, {.shaping = {"spec"}, .misplaced = ManifestKeys()}, import);
  CheckKeys(Child(pod_template, "spec"),
            {.shaping = {"containers", "nodeSelector", "affinity"}, .misplaced = ManifestKeys()}, import);
  CheckKeys(container, {.shaping = {"resources", "env", "command", "args"}, .misplaced = ManifestKeys()},
            import);
}

}  // namespace pgsim::sim
