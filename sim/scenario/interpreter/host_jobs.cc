#include "sim/scenario/interpreter/host_jobs.h"

#include <utility>

#include "sim/scenario/hosts/allocator.h"
#include "sim/scenario/interpreter/scripts.h"

namespace pgsim::sim {
namespace {

HostCall CallOf(Driver& driver, const Subject& job) {
  const HostPlan& plan = driver.program.hosts[job.host()];
  return {plan.spec->setup, plan.tenants,         driver.world.hosts[job.host()],
          job.host(),       HostJobId(job.index), driver.chooser};
}

// Taking or freeing a file lock changes what every job of the host may do.
void ListHostSteps(World& world, HostId host) {
  std::erase_if(world.turns, [&](const Turn& turn) {
    return turn.kind == TurnKind::kHostStep && turn.subject.host() == host;
  });
  for (HostJobId job{0}; job < std::ssize(world.hosts[host].jobs); ++job) {
    if (CanStep(world.hosts[host], job))
      world.turns.push_back({TurnKind::kHostStep, kNone, {SubjectKind::kHostJob, host, job}});
  }
}

void SettleCall(World& world, const HostCall& call) {
  if (call.job().phase == Phase::kIdle && call.job().caller != kNone)
    CompleteOne(world, std::exchange(call.job().caller, kNone));
  ListHostSteps(world, call.host_id);
}

void KillNodesInside(Driver& driver, const HostCall& call) {
  for (const NodeId node : driver.program.hosts[call.host_id].nodes) {
    if (driver.program.TenancyOf(node).job == call.id) driver.Submit(kRootScript, call::KillNode{node});
  }
}

}  // namespace

bool ActOnHostJob(Driver& driver, ScriptId script, Action action, const Subject& job) {
  World& world = driver.world;
  const HostCall call = CallOf(driver, job);
  const bool starts = action == Action::kStartHostJob;
  if (!(starts ? StartHostJob : action == Action::kCrashHostJob ? CrashHostJob : EndHostJob)(call))
    return false;
  if (!starts) {
    driver.Report(TraceKind::kHostJobChanged, job);
    KillNodesInside(driver, call);
  }
  if (call.job().phase != Phase::kIdle) {
    call.job().caller = script;
    ++world.scripts[script].outstanding;
  }
  // Starting shows only in what its first step does, so the two need no event each.
  if (starts && CanStep(call.host, call.id)) {
    TakeHostStep(driver, job);
  } else {
    SettleCall(world, call);
  }
  return true;
}

void TakeHostStep(Driver& driver, const Subject& job) {
  const HostCall call = CallOf(driver, job);
  const HostJobState before = call.job().state;
  StepHostJob(call);
  if (call.host.last_deed.kind != DeedKind::kNothing) driver.Report(TraceKind::kHostDeed, job);
  if (call.job().state != before) driver.Report(TraceKind::kHostJobChanged, job);
  if (call.job().state == HostJobState::kRunning) WatchHost(driver, job.host());
  SettleCall(driver.world, call);
}

bool HasPlaceToRun(const World& world, NodeId node) {
  const Tenancy tenancy = world.program->TenancyOf(node);
  return tenancy.job == kNone || world.hosts[tenancy.host].jobs[tenancy.job].state == HostJobState::kRunning;
}

void WatchHost(Driver& driver, HostId host) {
  if (host == kNone) return;
  for (const int32_t expectation : driver.program.hosts[host].watches)
    driver.observer.OnExpectation(driver.world, expectation);
}

}  // namespace pgsim::sim
