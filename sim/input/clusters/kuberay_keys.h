// The keys of a KubeRay manifest that bear on placement, level by level.
#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// `spec` holds `headGroupSpec`, and stands somewhere in the Kubernetes object `owner`.
void CheckClusterKeys(const Input& owner, const Input& spec, Import& import);
void CheckWorkerGroupKeys(const Input& group, Import& import);
void CheckPodKeys(const MaybeInput& pod_template, const MaybeInput& container, Import& import);

}  // namespace pgsim::sim
