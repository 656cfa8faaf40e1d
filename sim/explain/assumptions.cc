#include "sim/explain/assumptions.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/check/search/symmetry.h"
#include "sim/ray/placement/bundle_order.h"
#include "sim/scenario/hosts/allocator.h"

namespace pgsim::sim {
namespace {

bool Takes(const Program& program, Action action) {
  return std::any_of(program.scripts.begin(), program.scripts.end(), [&](const ScriptPlan& script) {
    return std::any_of(script.instructions.begin(), script.instructions.end(),
                       [&](const Instruction& i) { return i.Is(action); });
  });
}

bool DependsOnStandardLibrary(const GroupPlan& group) {
  std::set<ResourceId> custom;
  for (const BundleShape& shape : group.request.shapes) {
    for (const Need& need : shape.demand) {
      if (need.resource >= kFirstCustom) custom.insert(need.resource);
    }
  }
  return group.request.strategy != Strategy::kStrictPack &&
         (group.request.size() > kLongestStableSort || custom.size() > 1);
}

bool StepsShareAClass(const Program& program) {
  std::map<std::pair<int32_t, int32_t>, const Step*> first_of_class;
  return std::any_of(program.plans.begin(), program.plans.end(), [&](const WorkPlan& plan) {
    return plan.kind != WorkKind::kJob &&
           first_of_class.try_emplace({plan.scheduling_class, plan.bundle_index}, plan.step).first->second !=
               plan.step;
  });
}

void AddHostAssumptions(const Program& program, std::vector<std::string>& list) {
  std::set<std::string> found;
  for (const HostPlan& host : program.hosts) {
    const HostSetup& setup = host.spec->setup;
    if (setup.allocator == nullptr) continue;
    found.insert("a host job uses only the GPUs that it was granted, and none once it has ended");
    // The corrected scripts hold a lock throughout, and compare owners exactly.
    if (setup.is_corrected || !setup.allocator->keeps_owners()) continue;
    found.insert(setup.allocator->is_prolog()
                     ? "a clean-up finds its lock files at one moment and deletes them at another; the "
                       "epilog is that clean-up"
                     : "each read, deletion or append of the shared record is one indivisible step");
    if (std::any_of(host.tenants.begin(), host.tenants.end(),
                    [](const Tenant& tenant) { return !tenant.id; }))
      found.insert("a host job without an \"id\" has one that neither equals nor contains another's");
  }
  list.insert(list.end(), found.begin(), found.end());
}

std::string VersionText(const FrameworkVersion& version) {
  const bool is_modelled = version.asked.empty() || version.asked == version.number;
  return absl::StrCat(version.framework, " ", version.number,
                      is_modelled ? "" : ", the nearest to " + version.asked + " that is modelled");
}

std::string RayReleaseText(const Scenario& scenario) {
  return VersionText({"Ray", NearestRelease(scenario.ray)->name, scenario.ray});
}

}  // namespace

std::vector<const FrameworkStep*> StepsWithVersions(const Scenario& scenario) {
  std::vector<const FrameworkStep*> found;
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* framework = std::get_if<FrameworkStep>(&step.action);
    if (framework != nullptr && framework->version) found.push_back(framework);
  });
  return found;
}

std::string ReleaseText(const Scenario& scenario) {
  std::vector<std::string> texts = {RayReleaseText(scenario)};
  for (const FrameworkStep* step : StepsWithVersions(scenario)) {
    const std::string text = VersionText(*step->version);
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
  }
  return absl::StrJoin(texts, "; ");
}

std::vector<std::string> AssumptionsOf(const Program& program) {
  const auto any_plan = [&](const auto& test) {
    return std::any_of(program.plans.begin(), program.plans.end(), test);
  };
  std::vector<std::string> list = {RayReleaseText(*program.scenario) +
                                   ", with its default settings, and nothing else using the cluster"};
  if (program.is_settled) {
    list.emplace_back(
        "every driver pauses after each call until all nodes have heard of it, as \"settled\" says");
  } else {
    list.emplace_back(
        "calls come back to back, and the cluster comes to rest only at an expect, an advance, or a step "
        "that is no call");
    if (program.scripts.size() > 2)
      list.emplace_back("each scheduler knows what the tasks and actors of other callers hold");
  }
  if (program.policy != nullptr) {
    list.push_back(absl::StrCat("bundles are placed by the policy ", program.scenario->policy,
                                ", which Ray does not have, and its ties may go any way"));
  }
  if (any_plan(ChoosesAmongNodes))
    list.emplace_back("no object-store use or argument locality sways the choice of a node");
  if (any_plan([](const WorkPlan& plan) { return plan.kind == WorkKind::kTask; })) {
    list.emplace_back("every task is scheduled afresh, not run on a worker that its caller still leases");
  }
  if (StepsShareAClass(program))
    list.emplace_back("work with equal options is one function, unless \"function\" says otherwise");
  if (any_plan([](const WorkPlan& plan) { return plan.policy == WorkPolicy::kSpread; })) {
    list.emplace_back("no earlier work has moved the round-robin of SPREAD");
  }
  if (std::any_of(program.groups.begin(), program.groups.end(), DependsOnStandardLibrary)) {
    list.emplace_back("Ray is built with libstdc++, as on Linux, whose sort and hash order the bundles");
  }
  if (Takes(program, Action::kKillNode) || program.node_to_lose != kNone)
    list.emplace_back("a node's death is noticed at once, and never during a reservation");
  if (!program.pools.empty()) {
    list.emplace_back(
        "autoscaler v2 sees all that waits before the clock moves, and every node that it asks for arrives");
    if (std::any_of(program.pool_specs.begin(), program.pool_specs.end(),
                    [](const NodeSpec* spec) { return !spec->boot_time; })) {
      list.push_back(
          absl::StrCat("a node takes ", kDefaultBootSeconds, " s to boot, where no boot_time is given"));
    }
  }
  if (Takes(program, Action::kOccupyGpus))
    list.emplace_back("an actor answers as soon as it has its GPU, well within the loop's timeout");
  if (any_plan([](const WorkPlan& plan) { return plan.spec().callers_devices.has_value(); })) {
    list.emplace_back(
        "vLLM does not use Ray with these settings: its workers take the first devices that it sees, and Ray "
        "counts those as free unless its caller holds them");
  }
  AddHostAssumptions(program, list);
  return list;
}

}  // namespace pgsim::sim
