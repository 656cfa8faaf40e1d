#pragma once

#include <string>
#include <vector>

#include "sim/input/clusters/pod_resources.h"

namespace pgsim::sim {

struct KubeRayGroup {
  std::string name = "headgroup";
  SourceLocation location;
  PodFields pod;
  SizeFields size;
  MaybeInput labels;
  MaybeInput idle_timeout;
  MaybeInput suspend;
  MaybeInput priority;
  MaybeInput restart_policy;
};

// Builds the groups, of which the first is the head's. `settings` is the map that holds the autoscaler's.
absl::Status ReadKubeRayGroups(const std::vector<KubeRayGroup>& groups, const MaybeInput& settings,
                               Import& import);

// `spec` holds `headGroupSpec`, and stands somewhere in the Kubernetes object `owner`.
absl::Status ReadKubeRay(const Input& owner, const Input& spec, Import& import);

}  // namespace pgsim::sim
