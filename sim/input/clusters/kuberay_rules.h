// What KubeRay's operator, or Ray's autoscaler, would not accept.
#pragma once

#include <vector>

#include "sim/input/clusters/kuberay.h"

namespace pgsim::sim {

// Call it once the groups are built. `settings` is the map that holds the autoscaler's.
void CheckKubeRayRules(const std::vector<KubeRayGroup>& groups, const MaybeInput& settings, Import& import);

// Names, words and types. A chart writes these itself, and quotes its start parameters.
void CheckManifest(const std::vector<KubeRayGroup>& groups, const Input& owner, const Input& spec,
                   Import& import);

// The settings of Redis and of authentication, over which the operator also refuses a whole cluster.
void CheckHeadServices(const KubeRayGroup& head, const Input& owner, const Input& spec, Import& import);

}  // namespace pgsim::sim
