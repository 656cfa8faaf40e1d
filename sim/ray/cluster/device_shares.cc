#include "sim/ray/cluster/device_shares.h"

namespace pgsim::sim {

bool PickDevices(ResourceId resource, Amount amount, std::span<const Amount> free, Shares& picked) {
  Amount whole = amount / kUnit;
  const Amount fraction = amount % kUnit;
  int32_t tightest = kNone;
  for (int32_t device = 0; device < std::ssize(free); ++device) {
    if (whole > 0 && free[device] == kUnit) {
      picked.push_back({resource, device, kUnit});
      --whole;
    } else if (free[device] >= fraction && (tightest == kNone || free[device] < free[tightest])) {
      tightest = device;
    }
  }
  if (whole > 0) return false;
  if (fraction == 0) return true;
  if (tightest == kNone) return false;
  picked.push_back({resource, tightest, fraction});
  return true;
}

}  // namespace pgsim::sim
