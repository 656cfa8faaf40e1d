// A container's limits and requests, and what their keys mean to KubeRay and to Ray.
#pragma once

#include <map>
#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

inline constexpr const char* kTpuKey = "google.com/tpu";
inline constexpr const char* kNeuronCoreKey = "aws.amazon.com/neuroncore";

// In key order, without the zeros, which count as absent.
using ContainerAmounts = std::map<std::string, Input>;

ContainerAmounts ReadContainerAmounts(const MaybeInput& map);
MaybeInput AmountAt(const ContainerAmounts& amounts, const std::string& key);

// Whether KubeRay passes this limit to Ray as its GPUs.
bool IsGpuKey(const std::string& key);
// The resource of devices that KubeRay passes no count of, and that Ray then detects; or nothing.
std::string DetectedDeviceOf(const std::string& key);

// Refuses the amounts with which Kubernetes would not create the pod, and notes the limits that go unused.
void CheckContainerAmounts(const ContainerAmounts& limits, const ContainerAmounts& requests, Import& import);

}  // namespace pgsim::sim
