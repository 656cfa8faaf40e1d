// The checks that Ray makes at a call, and its default requests.
#pragma once

#include <optional>

#include "sim/ray/core/catalog.h"

namespace pgsim::sim {

std::optional<Rejection> CheckGroupCall(const GroupOptions& group, bool has_soft_target,
                                        const Release& release);

// The checks that need no group.
std::optional<Rejection> CheckWorkOptions(const WorkOptions& work, bool names_a_group,
                                          const Release& release);

struct WorkRequests {
  Quantities placement;
  Quantities held;
};

WorkRequests RequestsOf(const WorkOptions& work);

// `group` is null for work outside any.
std::optional<Rejection> CheckWorkInGroup(const WorkRequests& requests, int bundle_index,
                                          const GroupDeclaration* group);

}  // namespace pgsim::sim
