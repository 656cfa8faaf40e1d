// A Grid Engine prolog and epilog with one lock file for each GPU.
#include <algorithm>

#include "absl/strings/match.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

constexpr int kReschedule = 99;
constexpr int kJobError = 100;

template <typename Items>
bool Has(const Items& items, int32_t item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

void RollBack(const HostCall& call, int exit_code) {
  call.job().exit_code = exit_code;
  call.job().phase = Phase::kFindOwn;
}

// After each GPU: grants, gives up, or goes on to the next.
void Proceed(const HostCall& call) {
  call.job().phase = Phase::kTest;
  call.job().in_hand.clear();
  if (call.HasEnough()) {
    call.tenant().has_environment_file ? call.Exit(0) : RollBack(call, kJobError);
  } else if (std::ssize(call.job().tested) == call.setup.gpus) {
    RollBack(call, kReschedule);
  }
}

// With no variable, a job opens the first GPUs.
void DoWithoutNvidiaSmi(const HostCall& call) {
  if (call.setup.is_corrected) return call.Exit(kJobError);
  call.job().sets_variable = false;
  for (int32_t gpu = 0; gpu < std::min(call.tenant().gpus, call.setup.gpus); ++gpu)
    call.job().taken.push_back(gpu);
  call.Exit(0);
}

// The shuffle is drawn one GPU at a time, since what comes after the last one needed is never seen.
void TestNextLock(const HostCall& call) {
  HostJob& job = call.job();
  if (!call.setup.has_nvidia_smi) return DoWithoutNvidiaSmi(call);
  std::vector<int32_t> left;
  for (int32_t gpu = 0; gpu < call.setup.gpus; ++gpu) {
    if (!Has(job.tested, gpu)) left.push_back(gpu);
  }
  if (call.HasEnough() || left.empty()) return Proceed(call);
  const int32_t gpu = call.setup.shuffles
                          ? ChooseAmong(call.chooser, ChoiceKind::kShuffle, call.host_id, left, call.id)
                          : left.front();
  job.tested.push_back(gpu);
  const std::vector<Ownership> lock = call.OwnersOf({&gpu, 1});
  const bool is_free = lock.empty() || (call.setup.is_corrected && !call.host.jobs[lock[0].owner].IsAlive());
  call.Did(is_free ? DeedKind::kFoundFree : DeedKind::kFoundLocked, {gpu}, lock);
  if (!is_free) return Proceed(call);
  job.in_hand = {gpu};
  job.phase = Phase::kWrite;
}

void RemoveLocks(const HostCall& call) {
  std::erase_if(call.host.owners, [&](const Ownership& lock) { return Has(call.job().in_hand, lock.gpu); });
}

void WriteLock(const HostCall& call) {
  const int32_t gpu = call.job().in_hand.front();
  if (Has(call.setup.unwritable_locks, gpu)) {
    call.Did(DeedKind::kFailedToWrite, {gpu});
    return call.setup.is_corrected ? Proceed(call) : RollBack(call, kReschedule);
  }
  call.Did(DeedKind::kWrote, {gpu}, call.OwnersOf({&gpu, 1}));
  RemoveLocks(call);
  call.host.owners.push_back({gpu, call.id});
  std::sort(call.host.owners.begin(), call.host.owners.end());
  call.job().taken.push_back(gpu);
  Proceed(call);
}

bool TakesForOwn(const HostCall& call, const Ownership& lock) {
  if (lock.owner == call.id) return true;
  const std::optional<std::string>& text = call.tenants[lock.owner].id;
  return !call.setup.is_corrected && text && call.tenant().id && absl::StrContains(*text, *call.tenant().id);
}

void FindOwnLocks(const HostCall& call) {
  HostJob& job = call.job();
  std::vector<Ownership> found;
  job.in_hand.clear();
  for (const Ownership& lock : call.host.owners) {
    if (!TakesForOwn(call, lock)) continue;
    found.push_back(lock);
    job.in_hand.push_back(lock.gpu);
  }
  if (found.empty()) return call.Exit(job.exit_code.value_or(0));
  call.Did(DeedKind::kFoundOwn, job.in_hand, found);
  job.phase = Phase::kDelete;
}

void DeleteLocks(const HostCall& call) {
  call.Did(DeedKind::kDeleted, call.job().in_hand, call.OwnersOf(call.job().in_hand));
  RemoveLocks(call);
  call.Exit(call.job().exit_code.value_or(0));
}

class GridEngine final : public Allocator {
 public:
  const char* name() const override { return "grid_engine"; }
  bool is_prolog() const override { return true; }

  Phase RequestPhase(const HostSetup& setup) const override {
    return setup.is_corrected ? Phase::kLock : Phase::kTest;
  }
  Phase EpilogPhase(const HostSetup& setup) const override {
    return setup.is_corrected ? Phase::kLock : Phase::kFindOwn;
  }

  void Step(const HostCall& call) const override {
    switch (call.job().phase) {
      case Phase::kLock:
        call.job().holds_lock = true;
        call.job().phase = call.job().IsAlive() ? Phase::kTest : Phase::kFindOwn;
        return call.Did(DeedKind::kLocked);
      case Phase::kTest:
        return TestNextLock(call);
      case Phase::kWrite:
        return WriteLock(call);
      case Phase::kFindOwn:
        return FindOwnLocks(call);
      case Phase::kDelete:
      case Phase::kIdle:  // It never has these.
      case Phase::kOpen:
      case Phase::kReclaim:
        return DeleteLocks(call);
    }
  }
};

}  // namespace

const Allocator& GridEngineProlog() {
  static const GridEngine kAllocator;
  return kAllocator;
}

}  // namespace pgsim::sim
