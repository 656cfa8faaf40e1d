// The GPU model that Ray would detect, from the names that others give it.
#pragma once

#include <string>

#include "sim/input/clusters/instance_types.h"
#include "sim/input/clusters/lookup.h"

namespace pgsim::sim {

// Ray's name for the NVIDIA model in a text such as `nvidia-tesla-t4` or `A100-SXM4-80GB`, or nothing.
std::string GpuModelIn(const std::string& text);

// Whether the text is such a model, and at most says more of it, as `A100-80GB` does.
bool IsGpuModel(const std::string& text);

// The one model that the machines have on which Kubernetes may put a pod, or nothing.
std::string GpuModelOfPod(const MaybeInput& node_selector, const MaybeInput& affinity,
                          const InstanceTypes& types);

}  // namespace pgsim::sim
