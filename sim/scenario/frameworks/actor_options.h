// The actors that users describe to Tune and Serve, with the options of `ray.remote`.
#pragma once

#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

// Reads `num_cpus`, `num_gpus`, `memory`, `resources` and `accelerator_type`, and allows `more_keys`.
WorkStep ReadActorOptions(const Input& input, const std::vector<std::string>& more_keys = {});

// Has `parent` start the actors of the setting `children`, if any, and wait for them.
void AddChildren(const Recipe& recipe, const std::string& part, WorkStep& parent);
// How many children each trial or replica starts.
int ChildrenOfEach(const Recipe& recipe);

}  // namespace pgsim::sim
