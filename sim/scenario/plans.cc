#include "sim/scenario/plans.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/scenario/cluster_plan.h"
#include "sim/ray/core/call_checks.h"

namespace pgsim::sim {
namespace {

constexpr int kDefaultTaskRetries = 3;

// Ray's own form of a node id, which here stands for a node that the cluster has never had.
bool IsForeignNodeId(const std::string& text) {
  return text.size() == 56 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

void ApplyBugs(const Bugs& bugs, WorkPlan& plan) {
  if (!plan.placement.empty()) return;
  if (bugs.zero_resource_ignores_group) plan.group = kNone;
  if (bugs.zero_resource_ignores_group || bugs.zero_resource_ignores_index) {
    plan.bundle_index = kAnyBundle;
    plan.each_bundle = false;
  }
}

}  // namespace

FilterId Planner::InternFilter(const Labels& written, const Labels& more) {
  if (written.empty() && more.empty()) return kAnyNode;
  std::vector<NodeFilter>& filters = program_.topology.filters;
  if (filters.empty()) filters.emplace_back();
  const auto [entry, added] = filters_.try_emplace({written, more}, filters.size());
  if (added) {
    Selector& selector = filters.emplace_back().selector;
    for (const Labels* part : {&written, &more}) {
      for (LabelConstraint& constraint : ParseSelector(*part).value_or(Selector())) {
        selector.push_back(std::move(constraint));
      }
    }
  }
  return entry->second;
}

WorkId Planner::LifetimeOwner(ScriptId script) const {
  WorkId owner = program_.scripts[script].owner;
  if (owner != kNone && program_.PlanOf(owner).detached) return owner;
  while (owner != kNone && program_.PlanOf(owner).kind != WorkKind::kJob) owner = program_.OwnerOf(owner);
  return owner;
}

absl::Status Planner::PlanStartingNodes(GroupPlan& plan) const {
  const std::vector<std::optional<Ref>>& nodes = plan.spec().bundle_nodes;
  if (nodes.empty() || plan.rejection) return absl::OkStatus();
  if (plan.script != kRootScript)
    return plan.step->location.Error("bundle_nodes can stand only in the scenario's own steps");
  if (std::ssize(nodes) != plan.request.size()) {
    return plan.step->location.Error(
        absl::StrCat("bundle_nodes lists ", nodes.size(), " for ", plan.request.size(), " bundles"));
  }
  for (const std::optional<Ref>& node : nodes) {
    plan.starts_on.push_back(kNone);
    if (!node) continue;
    PGSIM_ASSIGN_OR_RETURN(plan.starts_on.back(), nodes_.ResolveOne(*node));
  }
  return absl::OkStatus();
}

absl::StatusOr<GroupPlan> Planner::PlanGroup(const Step& step, ScriptId script) {
  const auto& spec = std::get<GroupStep>(step.action);
  GroupPlan plan{.step = &step, .script = script, .rejection = CheckGroupCall(spec)};
  if (spec.lifetime != "detached") plan.ends_with = LifetimeOwner(script);
  if (spec.precondition) {
    plan.precondition = &*spec.precondition;
    program_.topology.resources.Intern(spec.precondition->resource);
  }
  const auto is_pinned = [](const BundleSpec& bundle) { return bundle.resources.contains(kDriverAddress); };
  if (program_.entrypoint != kNone && std::any_of(spec.bundles.begin(), spec.bundles.end(), is_pinned)) {
    return step.location.Error(
        "this job pins a bundle to its driver's node, which pgsim models only for a driver on the head, "
        "and the entrypoint's resources may put the driver elsewhere");
  }
  GroupRequest& request = plan.request;
  for (const Strategy strategy : kStrategies) {
    if (spec.strategy == NameOf(strategy)) request.strategy = strategy;
  }
  if (spec.soft_target && !IsForeignNodeId(spec.soft_target->text)) {
    PGSIM_ASSIGN_OR_RETURN(request.soft_target, nodes_.ResolveOne(*spec.soft_target));
  }
  for (const BundleSpec& bundle : spec.bundles) program_.bundle_count += bundle.count;

  std::map<std::pair<Quantities, FilterId>, int32_t> shapes;
  const bool has_selectors = spec.selectors && !plan.rejection;
  for (const BundleSpec& bundle : spec.bundles) {
    PGSIM_ASSIGN_OR_RETURN(const Quantities written, nodes_.ResolveAddresses(bundle.resources, step.location));
    for (int left = bundle.count; left > 0;) {
      const FilterId filter =
          has_selectors ? InternFilter((*spec.selectors)[request.shape_of.size()]) : kAnyNode;
      const auto [shape, added] = shapes.try_emplace({written, filter}, shapes.size());
      if (added) {
        request.shapes.push_back({program_.topology.resources.Intern(written), filter});
        plan.written.push_back(written);
      }
      const int run = has_selectors ? 1 : left;
      request.shape_of.insert(request.shape_of.end(), run, shape->second);
      left -= run;
    }
  }
  PGSIM_RETURN_IF_ERROR(PlanStartingNodes(plan));
  return plan;
}

void Planner::InheritGroup(const WorkStep& spec, GroupId named_group, WorkPlan& plan) const {
  const WorkId owner = program_.scripts[plan.script].owner;
  const WorkPlan* parent = owner == kNone || spec.kind == WorkKind::kJob ? nullptr : &program_.PlanOf(owner);
  if (parent != nullptr && parent->kind != WorkKind::kJob) plan.depth = parent->depth + 1;
  if (spec.scheduling) return;
  const bool capture = spec.capture.value_or(parent != nullptr && parent->captures);
  plan.group = named_group;
  if (plan.group == kNone && !spec.no_group && capture && parent != nullptr) plan.group = parent->group;
  plan.captures = capture && plan.group != kNone;
  plan.bundle_index = spec.bundle_index;
  plan.each_bundle = spec.each_bundle;
}

absl::Status Planner::PlanScheduling(const WorkStep& spec, WorkPlan& plan) {
  const SchedulingSpec scheduling = spec.scheduling.value_or(SchedulingSpec());
  plan.policy = scheduling.policy;
  plan.affinity = scheduling.affinity;
  plan.beside_caller = scheduling.beside_caller;
  if (plan.policy == WorkPolicy::kAffinity && !plan.beside_caller && !scheduling.beside_rank &&
      !IsForeignNodeId(scheduling.node.text)) {
    PGSIM_ASSIGN_OR_RETURN(plan.target, nodes_.ResolveOne(scheduling.node));
  }
  plan.preferred = InternFilter(scheduling.soft);
  plan.filters.push_back(InternFilter(spec.selector, scheduling.hard));
  for (const Labels& fallback : spec.fallbacks)
    plan.filters.push_back(InternFilter(fallback, scheduling.hard));
  const auto pin = spec.selector.find(kNodeIdLabel);
  plan.pinned_by_label = pin != spec.selector.end() && !pin->second.starts_with('!');
  return absl::OkStatus();
}

int32_t Planner::ClassOf(const WorkPlan& plan) {
  Digest key =
      DigestOf(plan.kind, plan.group, plan.captures, plan.depth, plan.policy, plan.target, plan.preferred,
               plan.affinity.soft, plan.affinity.spill_on_unavailable, plan.affinity.fail_on_unavailable);
  key.AddText(plan.spec().function).Add(plan.target == kNone && plan.HasHardAffinity() ? plan.first : kNone);
  for (const Demand* demand : {&plan.placement, &plan.held}) {
    for (const Need& need : *demand) key.Add(need.resource).Add(need.amount);
    key.Add(demand->size());
  }
  for (const FilterId filter : plan.filters) key.Add(filter);
  return classes_.try_emplace(key, classes_.size()).first->second;
}

absl::StatusOr<WorkPlan> Planner::PlanWork(const Step& step, ScriptId script, GroupId named_group) {
  const auto& spec = std::get<WorkStep>(step.action);
  WorkPlan plan{.step = &step, .script = script, .kind = spec.kind, .first = program_.work_count()};
  InheritGroup(spec, named_group, plan);
  const GroupPlan* group = plan.group == kNone ? nullptr : &program_.groups[plan.group];
  if (spec.each_bundle && group == nullptr)
    return step.location.Error("\"each\" bundle needs a placement_group");
  plan.numbered = spec.HasCopies();
  plan.count = spec.each_bundle ? std::max(1, group->request.size()) : spec.count.value_or(1);
  if (spec.request_timeout) {
    if (program_.IsInsideWorker(script))
      return step.location.Error("this loop is a driver's, and cannot stand inside a task or actor");
    plan.request_timeout = std::max<Time>(1, ToTime(*spec.request_timeout));
    plan.count = MostRequestsOfALoop(*program_.scenario, nodes_.most_gpus());
    // The one count that is not written in the scenario, so `CheckSizes` cannot see it.
    if (int64_t{plan.first} + plan.count > kMaxWork)
      return step.location.Error(absl::StrCat("more than the limit of ", kMaxWork, " tasks, actors and jobs"));
  }

  WorkRequests requests = RequestsOf(spec);
  PGSIM_ASSIGN_OR_RETURN(requests.placement, nodes_.ResolveAddresses(requests.placement, step.location));
  PGSIM_ASSIGN_OR_RETURN(requests.held, nodes_.ResolveAddresses(requests.held, step.location));
  plan.rejection = CheckWorkOptions(spec);
  if (!plan.rejection) plan.rejection = CheckWorkInGroup(requests, plan.bundle_index, group);
  plan.placement = program_.topology.resources.Intern(requests.placement);
  plan.held = program_.topology.resources.Intern(requests.held);
  if (plan.rejection) {
    plan.bundle_index = kAnyBundle;
    plan.each_bundle = false;
  }

  PGSIM_RETURN_IF_ERROR(PlanScheduling(spec, plan));
  ApplyBugs(program_.scenario->bugs, plan);
  plan.retries = spec.retries.value_or(spec.kind == WorkKind::kTask ? kDefaultTaskRetries : 0);
  plan.detached = spec.lifetime == "detached";
  if (spec.duration) plan.duration = ToTime(*spec.duration);
  plan.work_class = ClassOf(plan);
  return plan;
}

}  // namespace pgsim::sim
