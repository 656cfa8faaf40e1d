#include "sim/scenario/own_devices.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace pgsim::sim {
namespace {

bool AreListedApart(const std::optional<OwnDevices>& a, const std::optional<OwnDevices>& b) {
  return a && b && !a->listed.empty() && !b->listed.empty() &&
         std::ranges::find_first_of(a->listed, b->listed) == a->listed.end();
}

// The name of something else that may take the same devices; empty if there is none.
std::string RivalFor(const Program& program, const WorkPlan& plan, ResourceId device) {
  const WorkId process = ProcessThatSubmits(program, plan);
  const bool are_held = process != kNone && AmountIn(program.PlanOf(process).held, device) > 0;
  for (const WorkPlan& other : program.plans) {
    if (&other == &plan || AreListedApart(plan.spec().callers_devices, other.spec().callers_devices))
      continue;
    const bool is_rival = other.spec().callers_devices
                              ? !are_held || ProcessThatSubmits(program, other) == process
                              : !are_held && AmountIn(other.held, device) > 0;
    if (is_rival) return other.name;
  }
  const auto asks = [&](const BundleShape& shape) { return AmountIn(shape.demand, device) > 0; };
  for (const GroupPlan& group : program.groups) {
    if (!are_held && std::ranges::any_of(group.request.shapes, asks)) return group.name;
  }
  return "";
}

}  // namespace

WorkId ProcessThatSubmits(const Program& program, const WorkPlan& plan) {
  WorkId owner = program.scripts[plan.script].owner;
  while (owner != kNone && program.PlanOf(owner).kind == WorkKind::kJob) owner = program.OwnerOf(owner);
  return owner == kNone ? program.entrypoint : owner;
}

absl::Status CheckOwnDevices(const Program& program) {
  for (const WorkPlan& plan : program.plans) {
    const auto& devices = plan.spec().callers_devices;
    if (!devices) continue;
    const std::string rival = RivalFor(program, plan, program.topology.resources.Find(devices->resource));
    if (rival.empty()) continue;
    return plan.step->location.Error(absl::StrCat(
        plan.name, " takes ", devices->resource, "s without asking Ray, and pgsim does not model whether ",
        rival,
        " gets the same ones; to have Ray place it, set distributed_executor_backend to ray, and with data "
        "parallelism data_parallel_backend too"));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
