// How a node names what its file leaves unknown: a resource by its name, and a label as `labels.KEY`. A `*`
// at the end stands for every such name that the node does not state.
#pragma once

namespace pgsim::sim {

inline constexpr const char* kModelResourcePrefix = "accelerator_type:";
inline constexpr const char* kOpenLabelPrefix = "labels.";

// The model of its accelerators, as a resource and as a label.
inline constexpr const char* kOpenModel = "accelerator_type:*";
inline constexpr const char* kOpenCustomResources = "*";
inline constexpr const char* kOpenLabels = "labels.*";

}  // namespace pgsim::sim
