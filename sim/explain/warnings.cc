#include "sim/explain/warnings.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// A group in which nothing ran is only a reservation, and one whose work still waits has a diagnosis.
void WarnOfUnusedGpus(const World& world, std::vector<Warning>& warnings) {
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    const GroupPlan& plan = world.GroupPlanOf(id);
    std::vector<bool> is_used(plan.request.size());
    bool has_run = false;
    bool has_waiting = false;
    for (const PlanId user : world.program->users[plan.id]) {
      const WorkPlan& workers = world.program->plans[user];
      for (WorkId member = workers.first; member < workers.first + workers.count; ++member) {
        const Work& work = world.work[member];
        has_waiting =
            has_waiting || work.state == WorkState::kPending || work.state == WorkState::kNotSubmitted;
        has_run = has_run || (work.group == id && work.node != kNone);
        for (const Charge& charge : work.charges) {
          if (work.group == id && charge.share.resource == kGpu) is_used[charge.bundle] = true;
        }
      }
    }
    std::vector<int> unused;
    for (int32_t bundle = 0; has_run && !has_waiting && bundle < plan.request.size(); ++bundle) {
      if (!is_used[bundle] && AmountIn(plan.request.bundle(bundle).demand, kGpu) > 0)
        unused.push_back(bundle);
    }
    if (unused.empty()) continue;
    warnings.push_back(
        {"unused-gpu",
         absl::StrCat(GroupName(world, id), "[", RangesOf(unused),
                      "] reserves a GPU that nothing uses; work sees one only if it sets num_gpus")});
  }
}

void WarnOfStrandedGpus(const World& world, std::vector<Warning>& warnings) {
  const Cluster& cluster = world.cluster;
  std::vector<NodeId> nodes;
  int64_t gpus = 0;
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    const bool is_out_of_cpu = cluster.Total(node, kCpu) >= kUnit && cluster.Free(node, kCpu) < kUnit;
    if (!cluster.IsUsable(node) || !is_out_of_cpu) continue;
    const std::span<const Amount> devices = cluster.FreeByDevice(node, kGpu);
    const int64_t idle = std::count(devices.begin(), devices.end(), kUnit);
    if (idle > 0) nodes.push_back(node);
    gpus += idle;
  }
  if (nodes.empty()) return;
  warnings.push_back(
      {"stranded-gpu", absl::StrCat(CountOf(gpus, "idle GPU"), " on ", NameNodes(*world.program, nodes),
                                    " with no whole CPU left beside ", gpus == 1 ? "it" : "them")});
}

void WarnOfEscapedWork(const World& world, std::vector<Warning>& warnings) {
  const Program& program = *world.program;
  std::set<const Step*> warned;
  for (const WorkPlan& plan : program.plans) {
    const WorkId owner = program.scripts[plan.script].owner;
    if (owner == kNone || plan.group != kNone || plan.placement.empty() || plan.count == 0 ||
        plan.step->generated)
      continue;
    const GroupId home = program.PlanOf(owner).group;
    if (home == kNone || world.work[plan.first].state == WorkState::kNotSubmitted ||
        !warned.insert(plan.step).second)
      continue;
    warnings.push_back({"escaped-work", absl::StrCat(plan.name, " runs outside ", program.groups[home].name,
                                                     ", the group of its parent ", program.WorkName(owner),
                                                     ", so nothing is reserved for it")});
  }
}

void WarnOfRepeatedIds(const Program& program, std::vector<Warning>& warnings) {
  const NodeSpec* last = nullptr;
  for (const NodeSpec* node : program.node_specs) {
    if (std::exchange(last, node) == node) continue;
    std::set<std::string> seen;
    for (const std::string& id : ListedIds(*node->vendor, node->environment).value_or(DeviceIds())) {
      if (seen.insert(PlainId(id)).second) continue;
      warnings.push_back(
          {"shared-device", absl::StrCat(node->name, " lists the device ", PlainId(id), " twice")});
      break;
    }
  }
}

// On a declared host this fails the run instead.
void WarnOfSharedDevices(const World& world, std::vector<Warning>& warnings) {
  const Program& program = *world.program;
  std::map<Device, NodeId> holders;
  std::set<int32_t> warned;
  for (NodeId node{0}; node < std::ssize(program.machine_mates); ++node) {
    if (program.TenancyOf(node).host != kNone) continue;
    for (const Device& device : DevicesOf(world, {SubjectKind::kNode, kNone, node})) {
      const auto [holder, added] = holders.try_emplace(device, node);
      if (added || !warned.insert(device.machine).second) continue;
      warnings.push_back(
          {"shared-device",
           absl::StrCat(program.NodeName(holder->second), " and ", program.NodeName(node), " both hand out ",
                        DeviceList(world, {device}), " of ", program.topology.nodes[node].ip)});
    }
  }
}

}  // namespace

std::vector<Warning> FindWarnings(const World& world) {
  std::vector<Warning> warnings;
  WarnOfUnusedGpus(world, warnings);
  WarnOfStrandedGpus(world, warnings);
  WarnOfEscapedWork(world, warnings);
  WarnOfRepeatedIds(*world.program, warnings);
  WarnOfSharedDevices(world, warnings);
  const std::vector<std::string>& waived = world.program->scenario->waived;
  std::erase_if(warnings, [&](const Warning& warning) {
    return std::count(waived.begin(), waived.end(), warning.code) > 0;
  });
  return warnings;
}

}  // namespace pgsim::sim
