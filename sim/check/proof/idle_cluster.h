// What Ray does with a group when nothing else holds what it asks for. The core is asked, under every tie.
#pragma once

#include <map>

#include "sim/check/proof/outline.h"
#include "sim/ray/core/state.h"

namespace pgsim::sim {

enum class IdleFate : uint8_t {
  kPlacedAtOnce,  // By its first attempt, however ties fall.
  kNeverPlaced,   // Nor by any retry.
  kOpen,          // It depends on the ties, or they were too many to try.
};

// For a program whose nodes neither come nor go.
class IdleCluster {
 public:
  explicit IdleCluster(const Outline& outline) : outline_(outline) {}

  IdleFate FateOf(const GroupPlan& group);

 private:
  IdleFate TryEveryTie(const GroupPlan& group) const;

  const Outline& outline_;
  std::map<const GroupRequest*, IdleFate, RequestLess> fates_;
};

}  // namespace pgsim::sim
