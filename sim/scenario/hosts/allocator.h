// The interface of the scripts that hand out a host's GPUs. They run one step at a time, so that those of
// concurrent jobs can interleave.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/ray/cluster/chooser.h"
#include "sim/scenario/hosts/host.h"

namespace pgsim::sim {

// One job's script, for the length of one step.
struct HostCall {
  const HostSetup& setup;
  std::span<const Tenant> tenants;
  Host& host;
  HostId host_id;
  HostJobId id;
  Chooser& chooser;

  HostJob& job() const { return host.jobs[id]; }
  const Tenant& tenant() const { return tenants[id]; }
  bool HasEnough() const { return std::ssize(job().taken) == tenant().gpus; }
  std::vector<Ownership> OwnersOf(std::span<const int32_t> gpus) const;

  void Did(DeedKind kind, std::vector<int32_t> gpus = {}, std::vector<Ownership> touched = {}) const;
  // Ends the script. A job that is starting then runs, or is refused.
  void Exit(int code) const;
};

class Allocator {
 public:
  virtual ~Allocator() = default;

  virtual const char* name() const = 0;
  // Whether it has a corrected variant, and owners at all.
  virtual bool keeps_owners() const { return true; }
  // Whether it is a prolog: it shuffles, has an epilog, and takes no negative amount.
  virtual bool is_prolog() const { return false; }

  // The first phase of a job's request, and of what runs after its clean end.
  virtual Phase RequestPhase(const HostSetup& setup) const = 0;
  virtual Phase EpilogPhase(const HostSetup& /*setup*/) const { return Phase::kIdle; }
  // Takes one step of a job that is not blocked.
  virtual void Step(const HostCall& call) const = 0;
};

const Allocator& GridEngineProlog();
const Allocator& FlinkDiscovery();
const Allocator& CoordinatedFlinkDiscovery();
std::vector<const Allocator*> Allocators();

// These return false, having changed nothing, if the job is in no state for it.
bool StartHostJob(const HostCall& call);
bool EndHostJob(const HostCall& call);
bool CrashHostJob(const HostCall& call);

// Whether its script is under way, and not waiting for a file lock.
bool CanStep(const Host& host, HostJobId job);
void StepHostJob(const HostCall& call);

}  // namespace pgsim::sim
