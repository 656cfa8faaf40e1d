#include "sim/ray/core/scaling.h"

#include <algorithm>

#include "sim/ray/core/nodes.h"

namespace pgsim::sim {
namespace {

std::vector<Selector> SelectorsOf(const Topology& topology, const std::vector<FilterId>& filters) {
  std::vector<Selector> selectors;
  if (filters.size() == 1 && filters[0] == kAnyNode) return selectors;
  for (const FilterId filter : filters) selectors.push_back(topology.filters[filter].selector);
  return selectors;
}

KnownNode DescribeNode(const Core& core, NodeId id, const std::vector<ScalableType>& types) {
  const Topology& topology = core.catalog->topology;
  const int type = core.catalog->pool_of[id];
  if (core.scaled[id].is_booting) {
    return {.type = type,
            .total = types[type].resources,
            .free = types[type].resources,
            .labels = types[type].labels,
            .is_starting = true};
  }
  KnownNode node{.type = type,
                 .total = ToQuantities(topology.resources, topology.TypeOf(id).totals()),
                 .labels = topology.TypeOf(id).labels(),
                 .takes_work = core.cluster.IsUsable(id)};
  for (const Need& total : topology.TypeOf(id).totals()) {
    node.free[topology.resources.name(total.resource)] =
        ToDouble(std::max<Amount>(0, core.cluster.Free(id, total.resource)));
  }
  // Every resource counts in the autoscaler's score, the unused address too.
  const std::string address = AddressResource(topology.nodes[id].name, topology.nodes[id].ip);
  node.total.try_emplace(address, 1);
  node.free.try_emplace(address, 1);
  return node;
}

void AddGroups(const Core& core, ScalingView& view) {
  for (GroupId id{0}; id < std::ssize(core.groups); ++id) {
    const Group& group = core.groups[id];
    if (group.queueing == Queueing::kNo) continue;
    const GroupDeclaration& plan = core.DeclarationOf(id);
    GangRequest gang{plan.request.strategy};
    int32_t last_shape = kNone;
    for (int32_t bundle = 0; bundle < plan.request.size(); ++bundle) {
      const NodeId node = group.bundles[bundle].node;
      const int32_t shape = plan.request.shape_of[bundle];
      if (node != kNone) {
        const auto position =
            std::lower_bound(view.nodes.begin(), view.nodes.end(), node) - view.nodes.begin();
        if (gang.strategy == Strategy::kStrictSpread)
          view.problem.nodes[position].spread_groups.push_back(static_cast<int>(view.groups.size()));
      } else if (std::exchange(last_shape, shape) == shape) {
        ++gang.bundles.back().count;
      } else {
        gang.bundles.push_back(
            {plan.written[shape], SelectorsOf(core.catalog->topology, {plan.request.shapes[shape].filter})});
      }
    }
    view.groups.push_back(id);
    view.problem.groups.push_back(std::move(gang));
  }
}

void AddWork(const Core& core, ScalingView& view) {
  const Topology& topology = core.catalog->topology;
  for (const auto& [key, queue] : core.leases) {
    if (key.group != kNone) break;
    const WorkDeclaration& plan = core.DeclarationOf(queue.head);
    if (plan.HasHardAffinity()) continue;
    int count = queue.size;
    for (WorkId id = queue.head; id != kNone && plan.kind == WorkKind::kActor; id = core.work[id].next)
      count += core.work[id].abandoned;
    view.work.push_back(queue.head);
    view.problem.work.push_back(
        {ToQuantities(topology.resources, plan.placement), SelectorsOf(topology, plan.filters), count});
  }
}

Time IdleDeadlineOf(const Core& core, NodeId node) {
  const Time since = core.scaled[node].idle_since;
  return since == kNever ? kNever
                         : since + std::min(core.catalog->pools[core.catalog->pool_of[node]].idle_timeout,
                                            kNever - since);
}

// Returns whether some pool is short of its minimum, or some node has idled long enough.
bool NoteIdleNodes(Core& core) {
  const Catalog& catalog = *core.catalog;
  std::vector<int> counts(catalog.pools.size());
  bool is_due = false;
  for (NodeId node{0}; node < core.cluster.node_count(); ++node) {
    if (catalog.pool_of[node] == kNone) continue;
    ScaledNode& scaled = core.scaled[node];
    counts[catalog.pool_of[node]] += core.cluster.IsUp(node) || scaled.is_booting ? 1 : 0;
    const bool is_idle = node != kHead && core.cluster.IsUsable(node) && core.cache.occupants[node] == 0;
    scaled.idle_since = is_idle ? std::min(scaled.idle_since, core.now) : kNever;
    is_due = is_due || IdleDeadlineOf(core, node) <= core.now;
  }
  for (size_t pool = 0; pool < counts.size(); ++pool)
    is_due = is_due || counts[pool] < catalog.pools[pool].type.min_count;
  return is_due;
}

// A name that has not been used if there is one, and otherwise that of a node that has gone.
NodeId SpareNode(const Core& core, const Pool& pool) {
  for (const NodeState state : {NodeState::kNotJoined, NodeState::kDead}) {
    for (const NodeId node : pool.nodes) {
      if (core.cluster.state(node) == state && !core.scaled[node].is_booting) return node;
    }
  }
  return kNone;
}

bool Launch(const Context& context, const ScalingView& view, const ScalingPlan& plan) {
  Core& core = context.core;
  std::vector<int> types = plan.launches;
  // KubeRay starts the hosts of a replica together.
  for (int type = 0; type < std::ssize(context.core.catalog->pools); ++type) {
    const int per_replica = context.core.catalog->pools[type].nodes_per_replica;
    while (std::count(types.begin(), types.end(), type) % per_replica != 0) types.push_back(type);
  }
  ScaleUp record{.at = core.now};
  for (const int type : types) {
    const Pool& pool = context.core.catalog->pools[type];
    const NodeId node = SpareNode(core, pool);
    if (node == kNone) continue;
    core.scaled[node] = {.is_booting = true};
    core.timers.insert({core.TimeAfter(pool.boot_time), {.kind = EventKind::kBoot, .at = {.node = node}}});
    context.Tell(NoticeKind::kNodeLaunched, node);
    record.nodes.push_back(node);
  }
  if (record.nodes.empty()) return false;
  for (size_t i = 0; i < view.groups.size(); ++i) {
    if (plan.group_fits[i]) record.groups.push_back(view.groups[i]);
  }
  for (size_t i = 0; i < view.work.size(); ++i) {
    if (plan.work_fits[i]) record.work.push_back(view.work[i]);
  }
  context.Tell({.kind = NoticeKind::kScaledUp, .scale_up = &record});
  return true;
}

// One at a time, so that which of several equally idle nodes stays for the minimum is a choice.
bool StopAnIdleNode(const Context& context, const ScalingView& view, const ScalingPlan& plan) {
  const Core& core = context.core;
  std::vector<int> counts(context.core.catalog->pools.size());
  for (const KnownNode& node : view.problem.nodes) {
    if (node.type != kNone) ++counts[node.type];
  }
  std::vector<NodeId> idle;
  for (size_t i = 0; i < view.nodes.size(); ++i) {
    const int type = view.problem.nodes[i].type;
    const bool is_spare =
        type != kNone && !plan.node_is_wanted[i] && counts[type] > view.problem.types[type].min_count;
    if (is_spare && IdleDeadlineOf(core, view.nodes[i]) <= core.now &&
        (idle.empty() || context.core.catalog->pool_of[idle[0]] == type))
      idle.push_back(view.nodes[i]);
  }
  if (idle.empty()) return false;
  const int type = context.core.catalog->pool_of[idle[0]];
  if (std::ssize(idle) > counts[type] - view.problem.types[type].min_count)
    idle = {ChooseAmong(context.chooser, ChoiceKind::kIdleNode, kNone, idle)};
  for (const NodeId node : idle) {
    context.Tell(NoticeKind::kNodeIdledOut, node);
    KillNode(context, node);
  }
  return true;
}

// ResourceDemandScheduler._enforce_resource_constraints: the bundles count against totals, whatever is in
// use.
ScalingPlan PlanForRequest(const ScalingView& view, const std::vector<ShapeRequest>& requested) {
  ScalingProblem problem{view.problem.types, view.problem.nodes, view.problem.max_nodes, {}, requested};
  for (KnownNode& node : problem.nodes) node.free = node.total;
  ScalingPlan plan = PlanScaling(problem);
  if (std::ranges::count(plan.work_fits, false) > 0)
    plan = {.node_is_wanted = std::vector<bool>(view.nodes.size())};
  return plan;
}

}  // namespace

ScalingView ViewForScaling(const Core& core) {
  ScalingView view;
  view.problem.max_nodes = core.catalog->max_nodes;
  for (const Pool& pool : core.catalog->pools) view.problem.types.push_back(pool.type);
  for (NodeId node{0}; node < core.cluster.node_count(); ++node) {
    if (!core.cluster.IsUp(node) && !core.scaled[node].is_booting) continue;
    view.nodes.push_back(node);
    view.problem.nodes.push_back(DescribeNode(core, node, view.problem.types));
  }
  AddGroups(core, view);
  AddWork(core, view);
  return view;
}

bool RunAutoscaler(const Context& context, bool may_stop, const std::vector<ShapeRequest>& requested) {
  Core& core = context.core;
  if (context.core.catalog->pools.empty()) return false;
  const GroupQueue& queue = core.queue;
  const bool has_demand = !core.leases.empty() || !queue.fresh.empty() || !queue.backed_off.empty() ||
                          !queue.spinning.empty() || !queue.parked.empty();
  if (!NoteIdleNodes(core) && !has_demand && requested.empty()) return false;
  const ScalingView view = ViewForScaling(core);
  ScalingPlan plan = PlanScaling(view.problem);
  if (!requested.empty()) {
    const ScalingPlan kept = PlanForRequest(view, requested);
    if (Launch(context, {}, kept)) return true;
    for (size_t node = 0; node < view.nodes.size(); ++node)
      plan.node_is_wanted[node] = plan.node_is_wanted[node] || kept.node_is_wanted[node];
  }
  return Launch(context, view, plan) || (may_stop && StopAnIdleNode(context, view, plan));
}

void FinishBoot(const Context& context, NodeId node) {
  context.core.scaled[node].is_booting = false;
  // It may bear the name of a node that has gone, but it has a new id.
  context.core.cluster.SetState(node, NodeState::kNotJoined);
  context.core.keys.order.Forget(node);
  JoinNode(context, node);
}

Time NextIdleDeadline(const Core& core) {
  Time next = kNever;
  for (NodeId node{0}; node < std::ssize(core.scaled); ++node) {
    if (const Time deadline = IdleDeadlineOf(core, node); deadline > core.now)
      next = std::min(next, deadline);
  }
  return next;
}

}  // namespace pgsim::sim
