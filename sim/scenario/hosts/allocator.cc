#include "sim/scenario/hosts/allocator.h"

#include <algorithm>
#include <utility>

namespace pgsim::sim {
namespace {

void StopCall(HostJob& job) {
  job.phase = Phase::kIdle;
  job.holds_lock = false;
  job.opened_file = 0;
  job.tested.clear();
  job.in_hand.clear();
  if (!job.WasGranted()) job.taken.clear();
}

}  // namespace

std::vector<Ownership> HostCall::OwnersOf(std::span<const int32_t> gpus) const {
  std::vector<Ownership> found;
  for (const Ownership& entry : host.owners) {
    if (std::find(gpus.begin(), gpus.end(), entry.gpu) != gpus.end()) found.push_back(entry);
  }
  return found;
}

void HostCall::Did(DeedKind kind, std::vector<int32_t> gpus, std::vector<Ownership> touched) const {
  host.last_deed = {kind, id, std::move(gpus), std::move(touched)};
  const bool changes = kind == DeedKind::kWrote || kind == DeedKind::kReclaimed ||
                       kind == DeedKind::kRecorded || kind == DeedKind::kDeleted;
  Deed trespass = host.last_deed;
  std::erase_if(trespass.touched, [&](const Ownership& entry) {
    return entry.owner == id || !host.jobs[entry.owner].IsAlive();
  });
  if (changes && !trespass.touched.empty()) host.trespasses.push_back(std::move(trespass));
}

void HostCall::Exit(int code) const {
  if (job().state == HostJobState::kStarting) {
    job().exit_code = code;
    job().state = code == 0 ? HostJobState::kRunning : HostJobState::kRefused;
  }
  StopCall(job());
}

std::vector<const Allocator*> Allocators() {
  return {&GridEngineProlog(), &FlinkDiscovery(), &CoordinatedFlinkDiscovery()};
}

bool StartHostJob(const HostCall& call) {
  if (call.job().state != HostJobState::kNotSubmitted) return false;
  call.job().state = HostJobState::kStarting;
  call.job().phase = call.setup.allocator->RequestPhase(call.setup);
  return true;
}

bool EndHostJob(const HostCall& call) {
  if (call.job().state != HostJobState::kRunning) return false;
  call.job().state = HostJobState::kFinished;
  call.job().phase = call.setup.allocator->EpilogPhase(call.setup);
  return true;
}

bool CrashHostJob(const HostCall& call) {
  if (!call.job().IsAlive()) return false;
  if (call.job().state == HostJobState::kStarting) call.job().exit_code.reset();
  call.job().state = HostJobState::kCrashed;
  StopCall(call.job());
  return true;
}

bool CanStep(const Host& host, HostJobId id) {
  const HostJob& job = host.jobs[id];
  if (job.phase != Phase::kLock) return job.phase != Phase::kIdle;
  return std::none_of(host.jobs.begin(), host.jobs.end(), [&](const HostJob& other) {
    return other.holds_lock && other.opened_file == job.opened_file;
  });
}

void StepHostJob(const HostCall& call) {
  call.Did(DeedKind::kNothing);
  call.setup.allocator->Step(call);
}

}  // namespace pgsim::sim
