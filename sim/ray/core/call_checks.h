// The checks that Ray makes at a call, and its default requests.
#pragma once

#include <optional>

#include "sim/scenario/program.h"

namespace pgsim::sim {

std::optional<Rejection> CheckGroupCall(const GroupStep& group);

// The checks that need no group.
std::optional<Rejection> CheckWorkOptions(const WorkStep& work);

struct WorkRequests {
  Quantities placement;
  Quantities held;
};

WorkRequests RequestsOf(const WorkStep& work);

// `group` is null for work outside any.
std::optional<Rejection> CheckWorkInGroup(const WorkRequests& requests, int bundle_index,
                                          const GroupPlan* group);

}  // namespace pgsim::sim
