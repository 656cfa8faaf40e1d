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

// What a verdict rests on. Each assumption is about one of these.
struct Reliance {
  bool on_free_room = true;     // That nothing takes what the scenario leaves.
  bool on_races = true;         // That calls can overtake one another.
  bool on_loose_places = true;  // Where work lands that no bundle holds in place.
  bool on_bundle_order = true;
  bool on_queue_order = true;
  bool on_scaling = true;
  bool on_boot_time = true;
  bool on_host_scripts = true;
  bool is_of_this_verdict = false;
};

bool IsLoose(const WorkPlan& plan) { return ChoosesAmongNodes(plan) && plan.group == kNone; }

bool CallersCompete(const Program& program) {
  std::set<WorkId> callers;
  for (const WorkPlan& plan : program.plans) {
    if (IsLoose(plan) && !plan.held.empty()) callers.insert(program.scripts[plan.script].owner);
  }
  return callers.size() > 1;
}

// Whether it would be stuck wherever anything else had landed.
bool IsOfAmountsAlone(Code code) {
  return code == Code::kRejected || code == Code::kTargetGone || code == Code::kNeverFits ||
         code == Code::kDoesNotFitTogether || code == Code::kExceedsMaximum || code == Code::kSharedDevice;
}

// An assumption that leaves out some of Ray's runs can only sway a verdict on all runs: `sometimes` has shown
// one of each kind.
Reliance RelianceOf(const Program& program, const CheckResult& result, const Explanation& explanation) {
  const auto has = [&](Code code) {
    return std::ranges::any_of(explanation.diagnoses, [&](const Diagnosis& d) { return d.code == code; });
  };
  const bool fails = result.failing.has_value();
  const bool is_hopeless = fails && std::ranges::any_of(explanation.diagnoses, [](const Diagnosis& d) {
                             return !d.is_expected && IsOfAmountsAlone(d.code);
                           });
  const bool expects = fails ? result.failing_kind <= Failing::kInvariant : !program.expect_steps.empty();
  const bool is_of_searched_runs =
      result.verdict != Verdict::kSometimes && result.proof.empty() && !is_hopeless;
  const bool has_places = program.topology.node_count() > 1 || !program.pools.empty();
  const bool grows = has(Code::kStartsAfterScaling);
  return {.on_free_room = !fails,
          .on_races = program.is_settled ? !fails : has(Code::kOvertaken),
          .on_loose_places = is_of_searched_runs && has_places,
          .on_bundle_order = has_places && result.proof.empty() && (expects || has(Code::kHeuristicMiss)),
          .on_queue_order = is_of_searched_runs && expects && program.has_own_expectations,
          .on_scaling = (grows && !is_hopeless) || has(Code::kAutoscalerStall),
          .on_boot_time = has(Code::kEndedFirst) || result.met_horizon ||
                          (grows && expects && program.has_own_expectations),
          .on_host_scripts = !fails,
          .is_of_this_verdict = true};
}

std::vector<std::string> AssumptionsBehind(const Program& program, const Reliance& relies) {
  const bool lists_all = !relies.is_of_this_verdict;
  const auto any_plan = [&](const auto& test) { return std::ranges::any_of(program.plans, test); };
  std::vector<std::string> list;
  const auto add_if = [&](bool applies, std::string text) {
    if (applies) list.push_back(std::move(text));
  };
  add_if(relies.on_free_room, RayReleaseText(*program.scenario) +
                                  ", with its default settings, and nothing else using the cluster");
  add_if(
      relies.on_races,
      program.is_settled
          ? "every driver pauses after each call until all nodes have heard of it, as \"settled\" says"
          : "the driver does not pause between calls; only an expect, an advance or a step that is no call "
            "waits for Ray to catch up");
  add_if(relies.on_loose_places && !program.is_settled &&
             (lists_all ? program.scripts.size() > 2 : CallersCompete(program)),
         "each scheduler knows what the tasks and actors of other callers hold");
  add_if(program.policy != nullptr,
         absl::StrCat("bundles are placed by the policy ", program.scenario->policy,
                      ", which Ray does not have, and its ties may go any way"));
  add_if(relies.on_loose_places && any_plan([&](const WorkPlan& plan) {
           return lists_all ? ChoosesAmongNodes(plan)
                            : IsLoose(plan) && plan.policy == WorkPolicy::kDefault &&
                                  (!plan.held.empty() || program.has_own_expectations);
         }),
         "no object-store use or argument locality sways the choice of a node");
  add_if(relies.on_queue_order && any_plan([](const WorkPlan& plan) { return plan.kind == WorkKind::kTask; }),
         "every task is scheduled afresh, not run on a worker that its caller still leases");
  add_if(relies.on_queue_order && StepsShareAClass(program),
         "work with equal options is one function, unless \"function\" says otherwise");
  add_if(relies.on_loose_places &&
             any_plan([](const WorkPlan& plan) { return plan.policy == WorkPolicy::kSpread; }),
         "no earlier work has moved the round-robin of SPREAD");
  add_if(relies.on_bundle_order && std::ranges::any_of(program.groups, DependsOnStandardLibrary),
         "Ray is built with libstdc++, as on Linux, whose sort and hash order the bundles");
  add_if(relies.on_free_room && (Takes(program, Action::kKillNode) || program.node_to_lose != kNone),
         "a node's death is noticed at once, and never during a reservation");
  add_if(relies.on_scaling && !program.pools.empty(),
         "autoscaler v2 sees all that waits before the clock moves, and every node that it asks for arrives");
  add_if(relies.on_boot_time &&
             std::ranges::any_of(program.pool_specs, [](const NodeSpec* spec) { return !spec->boot_time; }),
         absl::StrCat("a node takes ", kDefaultBootSeconds, " s to boot, where no boot_time is given"));
  add_if(Takes(program, Action::kOccupyGpus),
         "an actor answers as soon as it has its GPU, well within the loop's timeout");
  add_if(any_plan([](const WorkPlan& plan) { return plan.spec().callers_devices.has_value(); }),
         "vLLM does not use Ray with these settings: its workers take the first devices that it sees, and "
         "Ray counts those as free unless its caller holds them");
  if (relies.on_host_scripts) AddHostAssumptions(program, list);
  return list;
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
    if (!step->version) continue;
    const std::string text = VersionText(*step->version);
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
  }
  return absl::StrJoin(texts, "; ");
}

std::vector<std::string> AssumptionsOf(const Program& program) { return AssumptionsBehind(program, {}); }

std::vector<std::string> KeyAssumptionsOf(const Program& program, const CheckResult& result,
                                          const Explanation& explanation) {
  return AssumptionsBehind(program, RelianceOf(program, result, explanation));
}

}  // namespace pgsim::sim
