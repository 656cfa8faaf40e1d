#include "sim/check/proof/fleet.h"

#include <algorithm>
#include <map>

namespace pgsim::sim {
namespace {

bool IsInPool(const Program& program, NodeId node) {
  return !program.pools.empty() && program.pool_of[node] != kNone;
}

int64_t MostNodesOf(const Program& program, const Pool& pool) {
  const int64_t initial =
      std::ranges::count_if(pool.nodes, [&](NodeId node) { return node < program.initial_nodes; });
  return std::max<int64_t>({initial, pool.type.min_count, pool.type.max_count}) + pool.nodes_per_replica - 1;
}

// Every demand that is put to a node, and not to a bundle.
std::set<Need> NeedsOf(const Program& program) {
  std::set<Need> needs;
  for (const WorkPlan& plan : program.plans) {
    if (plan.group == kNone) needs.insert(plan.placement.begin(), plan.placement.end());
  }
  for (const GroupPlan& group : program.groups) {
    for (const BundleShape& shape : group.request.shapes)
      needs.insert(shape.demand.begin(), shape.demand.end());
  }
  return needs;
}

bool IsAsBelieved(const Program& program, const Pool& pool, TypeId type, const std::set<Need>& needs) {
  const Topology& topology = program.topology;
  const auto has_the_amount = [&](const Need& need) {
    return QuantityIn(pool.type.resources, topology.resources.name(need.resource)) ==
           ToDouble(topology.types[type].Total(need.resource));
  };
  const auto has_the_labels = [&](const NodeFilter& filter) {
    return filter.admits[type] ==
           std::ranges::all_of(filter.selector, [&](const LabelConstraint& constraint) {
             return constraint.Matches(pool.type.labels);
           });
  };
  return std::ranges::all_of(needs, has_the_amount) && std::ranges::all_of(topology.filters, has_the_labels);
}

// The autoscaler and the GCS pack in different orders, which agree only on equal bundles and whole devices.
bool IsPackedAlike(const Program& program, const std::set<Need>& needs) {
  const auto is_plain = [](const GroupPlan& group) {
    const GroupRequest& request = group.request;
    const auto has_first_filter = [&](const BundleShape& shape) {
      return shape.filter == request.shapes[0].filter;
    };
    return request.domain_label.empty() && std::ranges::all_of(request.shapes, has_first_filter) &&
           (request.shapes.size() == 1 || request.strategy == Strategy::kStrictPack);
  };
  const auto shares_a_device = [&](const Need& need) {
    return program.topology.resources.is_device(need.resource) && need.amount % kUnit != 0;
  };
  return program.groups.empty() ||
         (std::ranges::all_of(program.groups, is_plain) && std::ranges::none_of(needs, shares_a_device));
}

void AddPools(const Program& program, Fleet& fleet) {
  const std::set<Need> needs = NeedsOf(program);
  fleet.is_dependable = fleet.may_be_lost.empty() && IsPackedAlike(program, needs);
  int64_t most_in_all = std::ranges::count(program.pool_of, int32_t{kNone});
  for (const Pool& pool : program.pools) most_in_all += MostNodesOf(program, pool);
  for (const Pool& pool : program.pools) {
    const int64_t most = MostNodesOf(program, pool);
    // The other pools may use up the cluster's limit first.
    int64_t sure = std::min<int64_t>(pool.type.max_count, program.max_nodes - (most_in_all - most));
    std::map<TypeId, int64_t> counts;
    for (const NodeId node : pool.nodes) {
      const TypeId type = program.topology.nodes[node].type;
      if (sure-- > 0 || node == kHead) ++fleet.sure[type];
      if (++counts[type] <= most) ++fleet.most[type];
    }
    const bool is_only_the_head = most == 1 && !pool.nodes.empty() && pool.nodes[0] == kHead;
    for (const auto& [type, count] : counts) {
      const bool is_the_head =
          count == 1 && pool.nodes[0] == kHead && program.topology.nodes[kHead].type == type;
      fleet.is_dependable &= is_only_the_head || is_the_head || IsAsBelieved(program, pool, type, needs);
    }
  }
}

}  // namespace

Fleet::Fleet(const Program& program)
    : sure(program.topology.types.size()), most(sure.size()), grows(!program.pools.empty()) {
  std::set<NodeId> always_lost;
  if (program.node_to_lose != kNone) always_lost.insert(program.node_to_lose);
  may_be_lost = always_lost;
  for (ScriptId script{0}; script < program.scripts.next_id(); ++script) {
    for (const Instruction& step : program.scripts[script].instructions) {
      if (!step.Is(Action::kKillNode)) continue;
      for (const int32_t node : step.members) may_be_lost.emplace(node);
      for (const int32_t node : step.members) {
        if (script == kRootScript) always_lost.emplace(node);
      }
    }
  }
  for (NodeId node{0}; node < program.topology.node_count(); ++node) {
    if (IsInPool(program, node)) continue;
    const TypeId type = program.topology.nodes[node].type;
    ++most[type];
    if (NeverLeaves(program, *this, node)) ++sure[type];
  }
  if (grows) AddPools(program, *this);
  most_at_end = most;
  // The autoscaler replaces the others.
  for (const NodeId node : always_lost) {
    if (!IsInPool(program, node)) --most_at_end[program.topology.nodes[node].type];
  }
}

bool NeverLeaves(const Program& program, const Fleet& fleet, NodeId node) {
  return node < program.initial_nodes && !fleet.may_be_lost.contains(node) &&
         (node == kHead || !IsInPool(program, node));
}

bool EndsBeforeHorizon(const Program& program, const Fleet& fleet) {
  double seconds = 0;
  double timers = 1;
  const auto add = [&](Time duration, int32_t copies) {
    seconds += ToSeconds(duration) * copies;
    timers += copies;
  };
  for (const WorkPlan& plan : program.plans) add(plan.duration.value_or(0), plan.count);
  for (const ScriptPlan& script : program.scripts) {
    for (const Instruction& step : script.instructions) add(step.duration, step.op == Op::kSleep ? 1 : 0);
  }
  // Nodes stop only while some other timer runs, so between two of those each boots at most once.
  for (const Pool& pool : program.pools)
    seconds += timers * ToSeconds(pool.boot_time) * static_cast<double>(pool.nodes.size());
  // A loss may make everything start again.
  return seconds * static_cast<double>(1 + fleet.may_be_lost.size()) < ToSeconds(program.horizon);
}

}  // namespace pgsim::sim
