#include "sim/scenario/interpreter/host_jobs.h"

#include <utility>

#include "sim/ray/core/nodes.h"
#include "sim/scenario/interpreter/scripts.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

HostCall CallOf(const Context& context, HostId host, HostJobId job) {
  const HostPlan& plan = context.program.hosts[host];
  return {plan.spec->setup, plan.tenants, context.world.hosts[host], host, job, context.chooser};
}

// Taking or freeing a file lock changes what every job of the host may do.
void ListHostSteps(World& world, HostId host) {
  std::erase_if(world.agenda.others, [&](const Event& event) {
    return event.kind == EventKind::kHostStep && event.subject == host;
  });
  for (HostJobId job = 0; job < std::ssize(world.hosts[host].jobs); ++job) {
    if (CanStep(world.hosts[host], job)) world.agenda.others.push_back({EventKind::kHostStep, host, job});
  }
}

void SettleCall(World& world, const HostCall& call) {
  if (call.job().phase == Phase::kIdle && call.job().caller != kNone)
    CompleteOne(world, std::exchange(call.job().caller, kNone));
  ListHostSteps(world, call.host_id);
}

void KillNodesInside(const Context& context, const HostCall& call) {
  for (const NodeId node : context.program.hosts[call.host_id].nodes) {
    if (context.program.TenancyOf(node).job == call.id) KillNode(context, node);
  }
}

}  // namespace

bool ActOnHostJob(const Context& context, ScriptId script, HostJobId job) {
  World& world = context.world;
  const Instruction& instruction = world.CurrentInstruction(script);
  const HostCall call = CallOf(context, instruction.host, job);
  const auto* stop = std::get_if<StopHostJobStep>(&instruction.step->action);
  if (!(stop == nullptr ? StartHostJob : stop->crashes ? CrashHostJob : EndHostJob)(call)) return false;
  if (stop != nullptr) {
    context.Report(TraceKind::kHostJobChanged, call.host_id, job);
    KillNodesInside(context, call);
  }
  if (call.job().phase != Phase::kIdle) {
    call.job().caller = script;
    ++world.scripts[script].outstanding;
  }
  // Starting shows only in what its first step does, so the two need no event each.
  if (stop == nullptr && CanStep(call.host, job)) {
    TakeHostStep(context, call.host_id, job);
  } else {
    SettleCall(world, call);
  }
  return true;
}

void TakeHostStep(const Context& context, HostId host, HostJobId job) {
  const HostCall call = CallOf(context, host, job);
  const HostJobState before = call.job().state;
  StepHostJob(call);
  if (call.host.last_deed.kind != DeedKind::kNothing) context.Report(TraceKind::kHostDeed, host, job);
  if (call.job().state != before) context.Report(TraceKind::kHostJobChanged, host, job);
  if (call.job().state == HostJobState::kRunning) WatchHost(context, host);
  SettleCall(context.world, call);
}

bool HasPlaceToRun(const World& world, NodeId node) {
  const Tenancy tenancy = world.program->TenancyOf(node);
  return tenancy.job == kNone || world.hosts[tenancy.host].jobs[tenancy.job].state == HostJobState::kRunning;
}

void WatchHost(const Context& context, HostId host) {
  if (host == kNone) return;
  for (const int32_t expectation : context.program.hosts[host].watches)
    context.observer.OnExpectation(context.world, expectation);
}

}  // namespace pgsim::sim
