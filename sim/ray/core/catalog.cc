#include "sim/ray/core/catalog.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/ray/core/call_checks.h"

namespace pgsim::sim {
namespace {

constexpr int kDefaultTaskRetries = 3;

// Ray's _configure_placement_group_based_on_context.
void InheritGroup(const WorkOptions& options, const WorkAim& aim, WorkDeclaration& work) {
  const WorkDeclaration* parent = options.kind == WorkKind::kJob ? nullptr : aim.caller;
  if (parent != nullptr && parent->kind != WorkKind::kJob) work.depth = parent->depth + 1;
  if (options.scheduling) return;
  const bool capture = options.capture.value_or(parent != nullptr && parent->captures);
  work.group = aim.group;
  if (work.group == kNone && !options.no_group && capture && parent != nullptr) work.group = parent->group;
  work.captures = capture && work.group != kNone;
  work.bundle_index = options.bundle_index;
  work.each_bundle = options.each_bundle && work.group != kNone;
}

}  // namespace

std::string AddressResource(const std::string& name, const std::string& ip) {
  return ip.empty() ? absl::StrCat("node:<", name, ">") : absl::StrCat("node:", ip);
}

NodeId Catalog::AddNode(const std::string& name, const std::string& ip, Quantities resources, Labels labels) {
  resources.try_emplace(AddressResource(name, ip), 1);
  if (topology.nodes.empty()) resources.try_emplace(kHeadResource, 1);
  labels[kNodeIdLabel] = name;
  const Demand totals = topology.resources.Intern(resources);
  topology.types.emplace_back(topology.resources, totals, std::move(labels));
  if (!pools.empty()) pool_of.push_back(kNone);
  return topology.AddNode(name, ip, TypeId(topology.types.size() - 1));
}

FilterId Catalog::InternFilter(const Labels& written, const Labels& more) {
  if (written.empty() && more.empty()) return kAnyNode;
  if (topology.filters.empty()) topology.filters.emplace_back();
  const auto [entry, added] = filter_ids.try_emplace({written, more}, topology.filters.size());
  if (!added) return entry->second;
  Selector& selector = topology.filters.emplace_back().selector;
  for (const Labels* part : {&written, &more}) {
    for (LabelConstraint& constraint : ParseSelector(*part, true).value_or(Selector()))
      selector.push_back(std::move(constraint));
  }
  return entry->second;
}

GroupDeclaration Catalog::Describe(const GroupOptions& options, std::optional<NodeId> soft_target) {
  GroupDeclaration group{.name = options.name,
                         .ray_name = options.ray_name,
                         .detached = options.lifetime == "detached",
                         .rejection = CheckGroupCall(options, soft_target.has_value(), release())};
  GroupRequest& request = group.request;
  for (const Strategy strategy : kStrategies) {
    if (options.NodeStrategy() == NameOf(strategy)) request.strategy = strategy;
  }
  request.domain_label = options.DomainLabel();
  request.soft_target = soft_target.value_or(kNone);
  std::map<std::pair<Quantities, FilterId>, int32_t> shapes;
  const std::vector<Labels>* selectors =
      options.selectors && !group.rejection ? &*options.selectors : nullptr;
  for (const BundleSpec& bundle : options.bundles) {
    for (int left = bundle.count; left > 0;) {
      const FilterId filter =
          selectors != nullptr ? InternFilter((*selectors)[request.shape_of.size()]) : kAnyNode;
      const auto [shape, added] = shapes.try_emplace({bundle.resources, filter}, shapes.size());
      if (added) {
        request.shapes.push_back({topology.resources.Intern(bundle.resources), filter});
        group.written.push_back(bundle.resources);
      }
      const int run = selectors != nullptr ? 1 : left;
      request.shape_of.insert(request.shape_of.end(), run, shape->second);
      left -= run;
    }
  }
  return group;
}

WorkDeclaration Catalog::Describe(const WorkOptions& options, const WorkAim& aim) {
  WorkDeclaration work{
      .name = options.name, .kind = options.kind, .first = work_count(), .target = aim.target};
  InheritGroup(options, aim, work);
  const GroupDeclaration* group = work.group == kNone ? nullptr : declared_groups[work.group];
  work.count = work.each_bundle ? std::max(1, group->request.size()) : options.count.value_or(1);

  const WorkRequests requests = RequestsOf(options);
  work.rejection = CheckWorkOptions(options, aim.group != kNone, release());
  if (!work.rejection) work.rejection = CheckWorkInGroup(requests, work.bundle_index, group);
  work.placement = topology.resources.Intern(requests.placement);
  work.held = topology.resources.Intern(requests.held);
  if (work.rejection) {
    work.bundle_index = kAnyBundle;
    work.each_bundle = false;
  }

  const SchedulingSpec scheduling = options.scheduling.value_or(SchedulingSpec());
  work.policy = scheduling.policy;
  work.affinity = scheduling.affinity;
  work.preferred = InternFilter(scheduling.soft);
  work.filters.push_back(InternFilter(options.selector, scheduling.hard));
  for (const Labels& fallback : options.fallbacks)
    work.filters.push_back(InternFilter(fallback, scheduling.hard));
  const auto pin = options.selector.find(kNodeIdLabel);
  work.pinned_by_label = pin != options.selector.end() && !pin->second.starts_with('!');
  work.retries = options.retries.value_or(options.kind == WorkKind::kTask ? kDefaultTaskRetries : 0);
  work.detached = options.lifetime == "detached";
  return work;
}

GroupId Catalog::Add(const GroupDeclaration& group) {
  declared_groups.push_back(&group);
  users.resize(declared_groups.size());
  return declared_groups.next_id() - 1;
}

// The class is Ray's SchedulingClassDescriptor.
DeclarationId Catalog::Add(WorkDeclaration& work, const std::string& function) {
  Digest key =
      DigestOf(work.kind, work.group, work.captures, work.depth, work.policy, work.target, work.preferred,
               work.affinity.soft, work.affinity.spill_on_unavailable, work.affinity.fail_on_unavailable);
  key.AddText(function).Add(work.target == kNone && work.HasHardAffinity() ? work.first : kNone);
  for (const Demand* demand : {&work.placement, &work.held}) {
    for (const Need& need : *demand) key.Add(need.resource).Add(need.amount);
    key.Add(demand->size());
  }
  for (const FilterId filter : work.filters) key.Add(filter);
  work.scheduling_class = class_ids.try_emplace(key, class_ids.size()).first->second;

  const DeclarationId id = declared_work.next_id();
  declared_work.push_back(&work);
  declaration_of.insert(declaration_of.end(), work.count, id);
  if (work.group != kNone) users[work.group].push_back(id);
  return id;
}

}  // namespace pgsim::sim
