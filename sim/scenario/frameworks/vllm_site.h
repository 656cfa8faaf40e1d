// What vLLM finds around the process that starts it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

struct CallersGroup {
  Ref name;
  std::vector<BundleSpec> bundles;
};

struct VllmSite {
  std::string device = "GPU";  // The platform's `ray_device_key`.
  bool is_cuda = true;
  int most_on_a_node = 0;
  std::optional<int> on_own_node;  // Unset unless the process is on the head.
  std::optional<int> seen;         // By the process; unset if that depends on the run.
  std::optional<CallersGroup> group;
};

// From the draft of the scenario. Without one, a driver outside any group, of which nothing else is known.
VllmSite FindVllmSite(const Recipe& recipe);

}  // namespace pgsim::sim
