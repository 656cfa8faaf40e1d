// Describes a host without the names of jobs that nothing tells apart, or of GPUs where only a shuffle orders
// them.
#pragma once

#include <vector>

#include "sim/scenario/interpreter/world.h"
#include "sim/check/search/symmetry.h"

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

// The host of the job that the event is about; kNone if it is about none.
HostId HostOfEvent(const World& world, const Event& event);

}  // namespace pgsim::sim
