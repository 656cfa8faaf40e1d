#pragma once

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

// With `head_node` and `worker_nodes`, or in the older schema `head_node_type` and `worker_node_types`.
bool IsAnyscaleCompute(const Value& value);

absl::Status ReadAnyscaleCompute(const Input& config, Import& import);

}  // namespace pgsim::sim
