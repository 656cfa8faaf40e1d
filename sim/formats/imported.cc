#include "sim/formats/imported.h"

#include <algorithm>
#include <utility>

#include "sim/base/limits.h"

namespace pgsim::sim {
namespace {

NodeSpec SpecOf(const NodeGroup& group) {
  NodeSpec spec{.name = group.name,
                .resources = group.resources,
                .labels = group.labels,
                .ip = group.ip,
                .place = group.place};
  for (const std::string& resource : group.open) spec.open[resource] = SuggestedOverride(group, resource);
  // A live node stands for itself, under the name that its bundles use.
  if (!group.node_id.empty()) return spec;
  spec.count = group.count;
  spec.min_count = group.min_count;
  spec.max_count = static_cast<int>(std::min<int64_t>(group.max_count, kMaxNodes));
  spec.price = group.price;
  spec.boot_time = group.boot_seconds;
  spec.idle_timeout = group.idle_timeout_seconds;
  spec.nodes_per_replica = std::max(1, group.nodes_per_replica);
  spec.autoscaler_resources = group.autoscaler_resources;
  spec.autoscaler_labels = group.autoscaler_labels;
  spec.autoscaler_position = group.configuration_index;
  return spec;
}

Step StepOf(const DumpedGroup& dumped) {
  GroupStep group{.name = dumped.name, .strategy = dumped.strategy};
  std::vector<Labels> selectors;
  for (const DumpedBundle& bundle : dumped.bundles) {
    group.bundles.push_back({bundle.resources});
    selectors.push_back(bundle.selector);
    if (dumped.state != "PENDING")
      group.bundle_nodes.push_back(bundle.node.empty() ? std::nullopt
                                                       : std::optional(Ref{bundle.node, dumped.place}));
  }
  if (std::any_of(selectors.begin(), selectors.end(),
                  [](const Labels& selector) { return !selector.empty(); }))
    group.selectors = selectors;
  if (dumped.detached) group.lifetime = "detached";
  return {.action = std::move(group), .place = dumped.place};
}

}  // namespace

void UseCluster(const ImportedCluster& cluster, Scenario& scenario) {
  if (!cluster.groups.empty()) {
    scenario.nodes.clear();
    for (const NodeGroup& group : cluster.groups) scenario.nodes.push_back(SpecOf(group));
    scenario.autoscaling = cluster.autoscaling;
    scenario.max_workers =
        cluster.max_workers == kNoMaximum ? std::nullopt : std::optional(cluster.max_workers);
  }
  std::vector<Step> steps;
  steps.reserve(cluster.placement_groups.size());
  for (const DumpedGroup& group : cluster.placement_groups) steps.push_back(StepOf(group));
  scenario.steps.insert(scenario.steps.begin(), steps.begin(), steps.end());
  for (const ImportNote& note : cluster.notes) scenario.notes.push_back(note.Message());
}

}  // namespace pgsim::sim
