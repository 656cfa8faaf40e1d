#include "sim/input/scenarios/imported.h"

#include <algorithm>
#include <set>
#include <utility>

#include "sim/base/limits.h"

namespace pgsim::sim {
namespace {

NodeSpec SpecOf(const NodeGroup& group) {
  NodeSpec spec{.name = group.name,
                .resources = group.resources,
                .labels = group.labels,
                .ip = group.ip,
                .ips = group.addresses,
                .environment = group.environment,
                .location = group.location};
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
  GroupStep group{{.name = dumped.name, .strategy = dumped.strategy}};
  if (!dumped.topology.empty()) {
    group.topology_strategy = dumped.topology;
    group.topology_strategy->try_emplace(kNodeIdLabel, dumped.strategy);
  }
  group.seen_waiting = dumped.seen_waiting;
  group.strategy_unknown = !dumped.has_strategy && dumped.bundles.size() > 1;
  std::vector<Labels> selectors;
  for (const DumpedBundle& bundle : dumped.bundles) {
    group.bundles.push_back({bundle.resources});
    selectors.push_back(bundle.selector);
    if (dumped.state != "PENDING")
      group.bundle_nodes.push_back(bundle.node.empty() ? std::nullopt
                                                       : std::optional(Ref{bundle.node, dumped.location}));
  }
  if (std::any_of(selectors.begin(), selectors.end(),
                  [](const Labels& selector) { return !selector.empty(); }))
    group.selectors = selectors;
  if (dumped.detached) group.lifetime = "detached";
  return {.action = std::move(group), .location = dumped.location};
}

// A task that runs is an actor here, since nothing says when it ends.
Step StepOf(const LiveWork& live) {
  const bool runs = !live.node.empty();
  WorkStep work{{.kind = live.is_task && !runs ? WorkKind::kTask : WorkKind::kActor,
                 .name = live.name,
                 .resources = live.resources,
                 .bundle_index = live.bundle_index,
                 .selector = runs ? Labels{{kNodeIdLabel, live.node}} : live.selector}};
  if (live.count > 1) work.count = live.count;
  for (const auto& [resource, amount] :
       {std::pair{"CPU", &work.num_cpus}, {"GPU", &work.num_gpus}, {"memory", &work.memory}}) {
    if (const auto entry = work.resources.extract(resource)) *amount = entry.mapped();
  }
  // An actor with Ray's defaults holds nothing, yet needs a CPU to be placed.
  const bool has_defaults = !runs && !live.is_task && live.resources.empty() && live.group.empty();
  if (!has_defaults) work.num_cpus = work.num_cpus.value_or(0);
  if (!live.group.empty()) work.group = Ref{live.group, live.location};
  work.is_live = true;
  work.seen_waiting = live.seen_waiting;
  return {.action = std::move(work), .location = live.location, .generated = runs};
}

std::string UnusedName(std::string name, const std::vector<Step>& steps) {
  std::set<std::string> used;
  ForEachStep(steps, [&](const Step& step) {
    std::visit(
        [&](const auto& action) {
          if constexpr (requires { action.name; }) used.insert(action.name);
        },
        step.action);
  });
  while (used.contains(name)) name += "+";
  return name;
}

// Ray runs it in an actor that holds what the job states, and no CPU unless it says so.
Step StepOf(const Entrypoint& entrypoint, const std::string& name) {
  WorkStep actor{{.kind = WorkKind::kActor,
                  .name = name,
                  .num_cpus = entrypoint.cpus,
                  .num_gpus = entrypoint.gpus,
                  .resources = entrypoint.resources}};
  actor.is_entrypoint = true;
  return {.action = std::move(actor), .location = entrypoint.location};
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
  if (cluster.ray) scenario.ray = *cluster.ray;
  scenario.names_release |= cluster.ray.has_value();
  std::vector<Step> steps;
  // What a live cluster has placed has its room before anything that waits there.
  for (const bool waits : {false, true}) {
    for (const char* state : {"CREATED", "RESCHEDULING", "PENDING"}) {
      for (const DumpedGroup& group : cluster.placement_groups) {
        if (group.state == state && waits == (group.state == "PENDING")) steps.push_back(StepOf(group));
      }
    }
    for (const LiveWork& work : cluster.work) {
      if (waits == work.node.empty()) steps.push_back(StepOf(work));
    }
  }
  scenario.steps.insert(scenario.steps.begin(), steps.begin(), steps.end());
  if (cluster.entrypoint) {
    Step entrypoint = StepOf(*cluster.entrypoint, UnusedName("entrypoint", scenario.steps));
    scenario.steps.insert(scenario.steps.begin() + std::ssize(steps), std::move(entrypoint));
  }
  std::vector<ImportNote> refusals = cluster.refusals;
  if (const std::optional<RayService>& service = cluster.service) {
    refusals.push_back({{service->file, service->spec.line, service->spec.column},
                        "the applications in serveConfigV2 take resources, and an import leaves them out; "
                        "check the file itself, or give --set ignore=serveConfigV2"});
  }
  for (const ImportNote& refusal : refusals) {
    scenario.unmodelled.push_back(refusal.Message());
    scenario.notes.push_back(refusal.Message());
  }
  for (const ImportNote& note : cluster.notes) scenario.notes.push_back(note.Message());
}

}  // namespace pgsim::sim
