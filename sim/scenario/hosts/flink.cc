// Flink's GPU discovery script, without and with its shared record of owners.
#include <algorithm>
#include <utility>

#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

constexpr int kNotEnough = 1;

class Uncoordinated final : public Allocator {
 public:
  const char* name() const override { return "flink"; }
  bool keeps_owners() const override { return false; }
  Phase RequestPhase(const HostSetup& /*setup*/) const override { return Phase::kTest; }

  void Step(const HostCall& call) const override {
    const int amount = call.tenant().gpus;
    if (amount < 0 || amount > call.setup.gpus) return call.Exit(kNotEnough);
    for (int32_t gpu = 0; gpu < amount; ++gpu) call.job().taken.push_back(gpu);
    call.Exit(0);
  }
};

// As deployed, `ps` is asked about a process id, and an error counts as an owner that lives.
bool LooksAbandoned(const HostCall& call, const std::vector<Ownership>& lines) {
  const auto lives = [&](const Ownership& line) { return call.host.jobs[line.owner].IsAlive(); };
  if (lines.empty() || std::any_of(lines.begin(), lines.end(), lives)) return false;
  if (call.setup.is_corrected) return true;
  const std::optional<std::string>& pid = call.tenants[lines[0].owner].id;
  if (lines.size() > 1 || pid == "") return false;
  for (HostJobId other{0}; pid && other < std::ssize(call.tenants); ++other) {
    if (call.tenants[other].id == pid && call.host.jobs[other].IsAlive()) return false;
  }
  return true;
}

void LockAndTakeFree(const HostCall& call) {
  HostJob& job = call.job();
  if (call.setup.is_corrected && call.tenant().gpus < 0) return call.Exit(kNotEnough);
  job.holds_lock = true;
  for (int32_t gpu = 0; gpu < call.setup.gpus && !call.HasEnough(); ++gpu)
    (call.OwnersOf({&gpu, 1}).empty() ? job.taken : job.in_hand).push_back(gpu);
  call.Did(DeedKind::kReadRecord, job.taken);
  job.phase = call.HasEnough() ? Phase::kWrite : Phase::kReclaim;
}

// `sed -i "/1 /d"` also matches `11 `, and puts a new file in the place of the one that is locked.
void EraseLines(const HostCall& call, int32_t gpu) {
  std::vector<Ownership> erased;
  std::vector<Ownership> kept;
  for (const Ownership& line : call.host.owners)
    (std::to_string(line.gpu).ends_with(std::to_string(gpu)) ? erased : kept).push_back(line);
  call.Did(DeedKind::kReclaimed, {gpu}, std::move(erased));
  call.host.owners = std::move(kept);
  ++call.host.file;
}

// It works through the GPUs that had a line, up to the next one that it can take.
void ReclaimNext(const HostCall& call) {
  HostJob& job = call.job();
  while (!job.in_hand.empty()) {
    const int32_t gpu = job.in_hand.front();
    job.in_hand.erase(job.in_hand.begin());
    const std::vector<Ownership> lines = call.OwnersOf({&gpu, 1});
    if (!LooksAbandoned(call, lines)) continue;
    call.setup.is_corrected ? call.Did(DeedKind::kFoundFree, {gpu}, lines) : EraseLines(call, gpu);
    job.taken.push_back(gpu);
    if (call.HasEnough()) job.phase = Phase::kWrite;
    return;
  }
  // A negative amount is never reached, and never more than what was found.
  if (call.tenant().gpus >= 0) return call.Exit(kNotEnough);
  job.phase = Phase::kWrite;
}

void AppendLines(const HostCall& call) {
  const std::vector<int32_t>& taken = call.job().taken;
  if (call.setup.is_corrected) {
    std::erase_if(call.host.owners, [&](const Ownership& line) {
      return std::find(taken.begin(), taken.end(), line.gpu) != taken.end();
    });
  }
  if (!taken.empty()) call.Did(DeedKind::kRecorded, taken, call.OwnersOf(taken));
  for (const int32_t gpu : taken) call.host.owners.push_back({gpu, call.id});
  call.Exit(0);
}

class Coordinated final : public Allocator {
 public:
  const char* name() const override { return "flink_coordinated"; }

  // The corrected script locks a file of its own, which is never replaced.
  Phase RequestPhase(const HostSetup& setup) const override {
    return setup.is_corrected ? Phase::kLock : Phase::kOpen;
  }

  void Step(const HostCall& call) const override {
    switch (call.job().phase) {
      case Phase::kOpen:
        call.job().opened_file = call.host.file;
        call.job().phase = Phase::kLock;
        return call.Did(DeedKind::kOpened);
      case Phase::kLock:
        return LockAndTakeFree(call);
      case Phase::kReclaim:
        return ReclaimNext(call);
      case Phase::kWrite:
      case Phase::kIdle:  // It never has these.
      case Phase::kTest:
      case Phase::kFindOwn:
      case Phase::kDelete:
        return AppendLines(call);
    }
  }
};

}  // namespace

const Allocator& FlinkDiscovery() {
  static const Uncoordinated kAllocator;
  return kAllocator;
}

const Allocator& CoordinatedFlinkDiscovery() {
  static const Coordinated kAllocator;
  return kAllocator;
}

}  // namespace pgsim::sim
