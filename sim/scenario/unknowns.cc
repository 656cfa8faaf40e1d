#include "sim/scenario/unknowns.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/words.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

// Each resource and label that is asked for, named as it is where open, with the first to ask for it.
std::map<std::string, std::string> AskersOf(const Program& program, GroupId first_group, PlanId first_plan) {
  std::map<std::string, std::string> askers;
  const auto add_demand = [&](const Demand& demand, const std::string& name) {
    for (const Need& need : demand) askers.try_emplace(program.topology.resources.name(need.resource), name);
  };
  const auto add_filter = [&](FilterId filter, const std::string& name) {
    if (filter == kAnyNode) return;
    for (const LabelConstraint& constraint : program.topology.filters[filter].selector) {
      if (constraint.key != kNodeIdLabel) askers.try_emplace(kOpenLabelPrefix + constraint.key, name);
    }
  };
  for (const GroupPlan& group : program.groups | std::views::drop(first_group)) {
    for (const BundleShape& shape : group.request.shapes) {
      add_demand(shape.demand, group.name);
      add_filter(shape.filter, group.name);
    }
  }
  for (const WorkPlan& plan : program.plans | std::views::drop(first_plan)) {
    add_demand(plan.placement, plan.name);
    for (const FilterId filter : plan.filters) add_filter(filter, plan.name);
    add_filter(plan.preferred, plan.name);
  }
  return askers;
}

bool NodeStates(const NodeSpec& node, const std::string& name) {
  return name.starts_with(kOpenLabelPrefix) ? node.labels.contains(name.substr(name.find('.') + 1))
                                            : node.resources.contains(name);
}

bool OpenNameCovers(const std::string& open, const std::string& asked) {
  if (open == kOpenCustomResources) {
    return asked != "CPU" && asked != "GPU" && asked != "memory" && !asked.starts_with("node:") &&
           !asked.starts_with(kOpenLabelPrefix);
  }
  if (open == kOpenModel && asked == absl::StrCat(kOpenLabelPrefix, kGpuModelLabel)) return true;
  return open.ends_with('*') ? asked.starts_with(open.substr(0, open.size() - 1)) : asked == open;
}

absl::Status OpenError(const NodeSpec& node, const std::string& open, const std::string& asked,
                       const std::string& asker) {
  const bool is_label = asked.starts_with(kOpenLabelPrefix);
  const std::string wanted = is_label ? "the label " + asked.substr(asked.find('.') + 1) : asked;
  const std::string unknown = open == kOpenModel ? "the accelerator model"
                              : is_label         ? wanted
                                                 : "the " + asked;
  // An override names one thing, where the remedy for a pattern has a `*`.
  const std::string remedy = absl::StrReplaceAll(node.open.at(open), {{"." + open + "=", "." + asked + "="}});
  return node.location.Error(absl::StrCat(asker, " asks for ", wanted, ", and the file leaves ", unknown,
                                          " of ", node.name, " open; state it with ", remedy));
}

// What the steps do that can have a group placed after the start.
struct Upheavals {
  bool makes_room = false;
  std::set<std::string> lost_nodes;
};

Upheavals UpheavalsOf(const Scenario& scenario) {
  Upheavals upheavals;
  if (scenario.loss) upheavals.lost_nodes.insert(scenario.loss->node.text);
  ForEachStep(scenario.steps, [&](const Step& step) {
    if (const ActionStep* loss = AsNodeLoss(step)) upheavals.lost_nodes.insert(loss->subject.text);
    upheavals.makes_room = upheavals.makes_room || std::holds_alternative<AddNodeStep>(step.action) ||
                           (!step.generated && AsAction(step, Action::kRemoveGroup) != nullptr);
  });
  for (const NodeSpec& node : scenario.nodes) {
    if (scenario.autoscaling && node.max_count > node.count.value_or(1)) upheavals.makes_room = true;
  }
  return upheavals;
}

bool MayBePlacedAnew(const GroupStep& group, const Upheavals& upheavals) {
  bool waits = group.bundle_nodes.empty();
  for (const std::optional<Ref>& node : group.bundle_nodes) {
    if (node && upheavals.lost_nodes.contains(node->text)) return true;
    waits = waits || !node;
  }
  return waits && (upheavals.makes_room || !group.seen_waiting);
}

}  // namespace

absl::Status CheckOpenResources(const Program& program, GroupId first_group, PlanId first_plan) {
  const std::map<std::string, std::string> askers = AskersOf(program, first_group, first_plan);
  for (const NodeSpec& node : program.scenario->nodes) {
    if (node.open.empty()) continue;
    const bool may_start =
        node.max_count != 0 && std::ranges::find(program.node_specs, &node) != program.node_specs.end();
    if (node.count.value_or(1) == 0 && !may_start) continue;
    for (const auto& [asked, asker] : askers) {
      if (NodeStates(node, asked)) continue;
      for (const auto& [open, remedy] : node.open) {
        if (OpenNameCovers(open, asked)) return OpenError(node, open, asked, asker);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckUnknownStrategies(const Scenario& scenario) {
  const Upheavals upheavals = UpheavalsOf(scenario);
  for (const Step& step : scenario.steps) {
    const auto* group = std::get_if<GroupStep>(&step.action);
    if (group == nullptr || !group->strategy_unknown || !MayBePlacedAnew(*group, upheavals)) continue;
    return step.location.Error(
        absl::StrCat(Quoted(group->name),
                     " may have to be placed here, and its dump gives no strategy; add a dump of "
                     "ray.util.placement_group_table(), or give --set ",
                     group->name, ".strategy=..."));
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
