// Describes a host without the names of jobs that nothing tells apart, or of GPUs where only a shuffle orders
// them.
#pragma once

#include <vector>

#include "sim/check/search/symmetry.h"
#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

class HostPrint {
 public:
  HostPrint(const World& world, const Symmetry& symmetry, HostId host);

  const Digest& OfHost() const { return whole_; }
  const Digest& OfJob(HostJobId job) const { return jobs_[job]; }
  // Two GPUs with equal digests can swap places.
  const Digest& OfGpu(int32_t gpu) const { return gpus_[gpu]; }

 private:
  std::vector<Digest> jobs_;
  std::vector<Digest> gpus_;
  Digest whole_;
};

}  // namespace pgsim::sim
