#include "sim/ray/placement/policy.h"

#include <algorithm>

namespace pgsim::sim {

GpuClasses GpuClassOf(const Demand& demand) {
  const Amount gpus = AmountIn(demand, kGpu);
  return gpus == 0 ? 0 : GpuClasses{1} << static_cast<uint64_t>(std::min<Amount>(gpus / kUnit, 63));
}

}  // namespace pgsim::sim
