#include "sim/scenario/plans.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/scenario/cluster_plan.h"

namespace pgsim::sim {
namespace {

// Ray's own form of a node id stands for a node that the cluster has never had.
absl::StatusOr<NodeId> NodeNamedBy(const Ref& ref, const NodeTable& nodes) {
  const bool is_foreign =
      ref.text.size() == 56 && ref.text.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_foreign ? NodeId(kNone) : nodes.ResolveOne(ref);
}

void ApplyBugs(const Bugs& bugs, WorkPlan& plan) {
  if (!plan.placement.empty()) return;
  if (bugs.zero_resource_ignores_group) plan.group = kNone;
  if (bugs.zero_resource_ignores_group || bugs.zero_resource_ignores_index) {
    plan.bundle_index = kAnyBundle;
    plan.each_bundle = false;
  }
}

absl::Status PlanStartingNodes(const NodeTable& table, GroupPlan& plan) {
  const std::vector<std::optional<Ref>>& nodes = plan.spec().bundle_nodes;
  const SourceLocation& location = plan.step->location;
  if ((plan.spec().seen_waiting || !nodes.empty()) && plan.script != kRootScript)
    return location.Error("seen_waiting and bundle_nodes can stand only in the scenario's own steps");
  if (nodes.empty() || plan.rejection) return absl::OkStatus();
  if (std::ssize(nodes) != plan.request.size())
    return location.Error(
        absl::StrCat("bundle_nodes lists ", nodes.size(), " for ", plan.request.size(), " bundles"));
  for (const std::optional<Ref>& node : nodes) {
    plan.starts_on.emplace_back(kNone);
    if (!node) continue;
    PGSIM_ASSIGN_OR_RETURN(plan.starts_on.back(), table.ResolveOne(*node));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GroupId> PlanGroup(const Step& step, const std::string& name, ScriptId script,
                                  const NodeTable& nodes, Program& program) {
  const auto& spec = std::get<GroupStep>(step.action);
  if (spec.precondition) program.topology.resources.Intern(spec.precondition->resource);
  GroupOptions options = static_cast<const GroupOptions&>(spec);
  options.name = name;
  const bool is_on_head = program.entrypoint == kNone && !program.IsInsideWorker(script);
  int32_t pinned_to_caller = 0;
  for (BundleSpec& bundle : options.bundles) {
    if (!is_on_head && bundle.resources.contains(kDriverAddress)) {
      bundle.resources[kChosenAddress] = bundle.resources.extract(kDriverAddress).mapped();
      pinned_to_caller += bundle.count;
    }
    program.has_chosen_addresses |= bundle.resources.contains(kChosenAddress);
    PGSIM_RETURN_IF_ERROR(nodes.ResolveAddresses(bundle.resources, step.location));
    program.bundle_count += bundle.count;
  }
  std::optional<NodeId> soft_target;
  if (spec.soft_target) {
    PGSIM_ASSIGN_OR_RETURN(soft_target, NodeNamedBy(*spec.soft_target, nodes));
  }
  GroupPlan& plan =
      program.groups.emplace_back(GroupPlan{program.Describe(options, soft_target), &step, script});
  plan.pinned_to_caller = pinned_to_caller;
  PGSIM_RETURN_IF_ERROR(PlanStartingNodes(nodes, plan));
  return plan.id = program.Add(plan);
}

absl::StatusOr<PlanId> PlanWork(const Step& step, const std::string& name, ScriptId script,
                                GroupId named_group, const NodeTable& nodes, Program& program) {
  const auto& spec = std::get<WorkStep>(step.action);
  if (spec.callers_devices) program.topology.resources.Intern(spec.callers_devices->resource);
  if (!spec.target.dealt_by_resource.empty())
    program.topology.resources.Intern(spec.target.dealt_by_resource);
  WorkOptions options = static_cast<const WorkOptions&>(spec);
  options.name = name;
  PGSIM_RETURN_IF_ERROR(nodes.ResolveAddresses(options.resources, step.location));
  if (spec.request_timeout) {
    if (program.IsInsideWorker(script))
      return step.location.Error("this loop is a driver's, and cannot stand inside a task or actor");
    options.count = MostRequestsOfALoop(*program.scenario, nodes.most_gpus());
    if (int64_t{program.work_count()} + *options.count > kMaxWork)
      return step.location.Error(
          absl::StrCat("more than the limit of ", kMaxWork, " tasks, actors and jobs"));
  }
  const WorkId owner = program.scripts[script].owner;
  WorkAim aim{owner == kNone ? nullptr : &program.PlanOf(owner), named_group};
  if (spec.scheduling && spec.scheduling->policy == WorkPolicy::kAffinity && !spec.target.beside_caller &&
      !spec.target.beside_rank && !spec.target.is_dealt) {
    PGSIM_ASSIGN_OR_RETURN(aim.target, NodeNamedBy(spec.target.node, nodes));
  }
  WorkPlan& plan = program.plans.emplace_back(WorkPlan{program.Describe(options, aim), &step, script,
                                                       spec.HasCopies(), spec.request_timeout.has_value()});
  if (spec.each_bundle && plan.group == kNone)
    return step.location.Error("\"each\" bundle needs a placement_group");
  if (spec.duration) plan.duration = ToTime(*spec.duration);
  ApplyBugs(program.scenario->bugs, plan);
  return program.Add(plan, spec.function);
}

}  // namespace pgsim::sim
