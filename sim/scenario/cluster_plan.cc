#include "sim/scenario/cluster_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/domains.h"
#include "sim/ray/cluster/implicit_resources.h"

namespace pgsim::sim {
namespace {

bool TakesEveryGpu(const Scenario& scenario) {
  bool found = false;
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* work = std::get_if<WorkStep>(&step.action);
    found = found || (work != nullptr && work->request_timeout);
  });
  return found;
}

// An upper bound on the nodes that the steps could ask for, or lose.
int64_t NodesWanted(const std::vector<Step>& steps) {
  int64_t wanted = 0;
  for (const Step& step : steps) {
    const std::vector<Step>* nested = NestedSteps(step);
    int64_t own = nested == nullptr ? 0 : NodesWanted(*nested);
    if (const auto* group = std::get_if<GroupStep>(&step.action)) {
      for (const BundleSpec& bundle : group->bundles) own += bundle.count;
    } else if (const auto* work = std::get_if<WorkStep>(&step.action)) {
      own = (own + (work->group ? 0 : 1)) *
            (work->each_bundle ? std::max<int64_t>(wanted, 1) : work->count.value_or(1));
    } else if (AsNodeLoss(step) != nullptr) {
      own = 1;
    }
    wanted = std::min(kMaxNodes, wanted + own);
  }
  return wanted;
}

bool Autoscales(const Scenario& scenario) {
  return scenario.autoscaling && std::any_of(scenario.nodes.begin(), scenario.nodes.end(),
                                             [](const NodeSpec& node) { return node.max_count.has_value(); });
}

}  // namespace

int SpareCount(const Scenario& scenario, const NodeSpec& node) {
  if (!scenario.autoscaling || !node.max_count) return 0;
  const bool is_all_wanted = QuantityIn(node.resources, "GPU") > 0 && TakesEveryGpu(scenario);
  const int64_t useful = (is_all_wanted ? kMaxNodes : NodesWanted(scenario.steps)) +
                         node.min_count.value_or(0) + node.nodes_per_replica - 1;
  // One beyond the maximum, so that the replacement for a dead node gets a name of its own.
  return static_cast<int>(std::clamp<int64_t>(*node.max_count - node.count.value_or(0) + 1, 0, useful));
}

absl::Status CheckIdsForLoops(const Program& program) {
  const auto loop = std::find_if(program.plans.begin(), program.plans.end(),
                                 [](const WorkPlan& plan) { return plan.is_optional; });
  if (loop == program.plans.end()) return absl::OkStatus();
  const NodeSpec* last = nullptr;
  for (const NodeSpec* node : program.node_specs) {
    if (std::exchange(last, node) == node) continue;
    for (const std::string& id :
         ListedIds(*ManagerOf(node->vendor, "GPU"), node->environment).value_or(DeviceIds())) {
      if (IndexOf(id)) continue;
      return loop->step->location.Error(
          absl::StrCat("this loop raises at a GPU id that is no index, and the node ", Quoted(node->name),
                       " lists ", Quoted(id)));
    }
  }
  return absl::OkStatus();
}

int32_t MostRequestsOfALoop(const Scenario& scenario, int64_t gpus) {
  // The autoscaler may bring back a lost node under its old name.
  int64_t lives = 1;
  if (Autoscales(scenario))
    ForEachStep(scenario.steps, [&](const Step& step) { lives += AsNodeLoss(step) != nullptr ? 1 : 0; });
  return static_cast<int32_t>(std::min(gpus * lives, kMaxWork) + 1);
}

void ListPools(Program& program) {
  if (!Autoscales(*program.scenario)) return;
  std::vector<const NodeSpec*>& specs = program.pool_specs;
  for (const NodeSpec& spec : program.scenario->nodes) {
    if (spec.max_count) specs.push_back(&spec);
  }
  std::stable_sort(specs.begin(), specs.end(), [](const NodeSpec* a, const NodeSpec* b) {
    return a->autoscaler_position < b->autoscaler_position;
  });
  std::map<const NodeSpec*, int32_t> pool_of_spec;
  for (const NodeSpec* spec : specs) {
    pool_of_spec.try_emplace(spec, pool_of_spec.size());
    program.pools.push_back(
        {.type = {WithImplicitResources(spec->autoscaler_resources.value_or(spec->resources),
                                        program.topology.resources),
                  spec->autoscaler_labels.value_or(spec->labels), spec->min_count.value_or(0),
                  spec->max_count.value_or(0)},
         .nodes_per_replica = spec->nodes_per_replica,
         .boot_time = ToTime(spec->boot_time.value_or(kDefaultBootSeconds)),
         .idle_timeout = ToTime(spec->idle_timeout.value_or(kDefaultIdleSeconds))});
  }
  if (const std::optional<int> workers = program.scenario->max_workers) program.max_nodes = *workers + 1;
  for (NodeId node{0}; node < program.topology.node_count(); ++node) {
    const auto found = pool_of_spec.find(program.node_specs[node]);
    program.pool_of.push_back(found == pool_of_spec.end() ? kNone : found->second);
    if (found != pool_of_spec.end()) program.pools[found->second].nodes.push_back(node);
  }
}

absl::Status CheckStartingNodes(const Program& program) {
  std::optional<Cluster> cluster;
  for (const GroupPlan& group : program.groups) {
    std::set<NodeId> used;
    for (int32_t bundle = 0; bundle < std::ssize(group.starts_on); ++bundle) {
      const NodeId node = group.starts_on[bundle];
      if (node == kNone) continue;
      const BundleShape& shape = group.request.bundle(bundle);
      Cluster& room = cluster ? *cluster : cluster.emplace(program.topology);
      const bool is_first_here = used.insert(node).second;
      const Strategy strategy = group.request.strategy;
      const bool breaks_strategy = (strategy == Strategy::kStrictSpread && !is_first_here) ||
                                   (strategy == Strategy::kStrictPack && used.size() > 1);
      const std::string& label = group.request.domain_label;
      const bool leaves_domain =
          !label.empty() && DomainsFor(program.topology, {&node, 1}, label, group.starts_on).empty();
      Shares shares;
      if (node >= program.initial_nodes || breaks_strategy || leaves_domain ||
          !program.topology.Admits(shape.filter, node) || !room.Pick(node, shape.demand, shares)) {
        return group.step->location.Error(absl::StrCat(
            "bundle ", bundle, " of ", Quoted(group.name), " cannot be on ", program.NodeName(node),
            ": the node's room, its labels or the strategy rules it out"));
      }
      for (const Share& share : shares) room.Take(node, share);
    }
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
