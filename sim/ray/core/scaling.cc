#include "sim/ray/core/scaling.h"

#include <algorithm>

#include "sim/scenario/interpreter/occupy_gpus.h"
#include "sim/ray/core/nodes.h"
#include "sim/scenario/interpreter/scripts.h"
#include "sim/scenario/node_table.h"

namespace pgsim::sim {
namespace {

std::vector<Selector> SelectorsOf(const Topology& topology, const std::vector<FilterId>& filters) {
  std::vector<Selector> selectors;
  if (filters.size() == 1 && filters[0] == kAnyNode) return selectors;
  for (const FilterId filter : filters) selectors.push_back(topology.filters[filter].selector);
  return selectors;
}

KnownNode DescribeNode(const World& world, NodeId id, const std::vector<ScalableType>& types) {
  const Topology& topology = world.program->topology;
  const int type = world.program->pool_of[id];
  if (world.scaled[id].is_booting) {
    return {.type = type,
            .total = types[type].resources,
            .free = types[type].resources,
            .labels = types[type].labels,
            .is_starting = true};
  }
  KnownNode node{.type = type,
                 .total = ToQuantities(topology.resources, topology.TypeOf(id).totals()),
                 .labels = topology.TypeOf(id).labels(),
                 .takes_work = world.cluster.IsUsable(id)};
  for (const Need& total : topology.TypeOf(id).totals()) {
    node.free[topology.resources.name(total.resource)] =
        ToDouble(std::max<Amount>(0, world.cluster.Free(id, total.resource)));
  }
  // Every resource counts in the autoscaler's score, the unused address too.
  const std::string address = AddressResource(topology.nodes[id].name, topology.nodes[id].ip);
  node.total.try_emplace(address, 1);
  node.free.try_emplace(address, 1);
  return node;
}

void AddGroups(const World& world, ScalingView& view) {
  for (GroupId id = 0; id < std::ssize(world.groups); ++id) {
    const Group& group = world.groups[id];
    if (group.queueing == Queueing::kNo) continue;
    const GroupPlan& plan = world.GroupPlanOf(id);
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
            {plan.written[shape], SelectorsOf(world.program->topology, {plan.request.shapes[shape].filter})});
      }
    }
    view.groups.push_back(id);
    view.problem.groups.push_back(std::move(gang));
  }
}

void AddWork(const World& world, ScalingView& view) {
  const Topology& topology = world.program->topology;
  for (const auto& [key, line] : world.leases) {
    if (key.group != kNone) break;
    const WorkPlan& plan = world.program->PlanOf(line.head);
    if (plan.HasHardAffinity()) continue;
    view.work.push_back(line.head);
    view.problem.work.push_back(
        {ToQuantities(topology.resources, plan.placement), SelectorsOf(topology, plan.filters), line.size});
  }
  // Requests that have timed out still wait on Ray.
  for (const PlanId loop : world.program->loops) {
    const WorkPlan& plan = world.program->plans[loop];
    const WorkId request = WaitingRequest(world, loop);
    const int64_t abandoned =
        request == kNone ? 0 : std::min<int64_t>(TimeoutsOf(world, request), plan.count);
    if (abandoned == 0) continue;
    view.work.push_back(request);
    view.problem.work.push_back(
        {ToQuantities(topology.resources, plan.placement), {}, static_cast<int>(abandoned)});
  }
}

Time IdleDeadlineOf(const World& world, NodeId node) {
  const Time since = world.scaled[node].idle_since;
  return since == kNever ? kNever
                         : since + std::min(world.program->pools[world.program->pool_of[node]].idle_timeout,
                                            kNever - since);
}

// Returns whether some pool is short of its minimum, or some node has idled long enough.
bool NoteIdleNodes(World& world) {
  const Program& program = *world.program;
  std::vector<int> counts(program.pools.size());
  bool is_due = false;
  for (NodeId node = 0; node < world.cluster.node_count(); ++node) {
    if (program.pool_of[node] == kNone) continue;
    ScaledNode& scaled = world.scaled[node];
    counts[program.pool_of[node]] += world.cluster.IsUp(node) || scaled.is_booting ? 1 : 0;
    const bool is_idle = node != kHead && world.cluster.IsUsable(node) && world.occupants[node] == 0;
    scaled.idle_since = is_idle ? std::min(scaled.idle_since, world.now) : kNever;
    is_due = is_due || IdleDeadlineOf(world, node) <= world.now;
  }
  for (size_t pool = 0; pool < counts.size(); ++pool)
    is_due = is_due || counts[pool] < program.pools[pool].spec->min_count.value_or(0);
  return is_due;
}

// A name that has not been used if there is one, and otherwise that of a node that has gone.
NodeId SpareNode(const World& world, const Pool& pool) {
  for (const NodeState state : {NodeState::kNotJoined, NodeState::kDead}) {
    for (const NodeId node : pool.nodes) {
      if (world.cluster.state(node) == state && !world.scaled[node].is_booting) return node;
    }
  }
  return kNone;
}

bool Launch(const Context& context, const ScalingView& view, const ScalingPlan& plan) {
  World& world = context.world;
  std::vector<int> types = plan.launches;
  // KubeRay starts the hosts of a replica together.
  for (int type = 0; type < std::ssize(context.program.pools); ++type) {
    const int per_replica = context.program.pools[type].spec->nodes_per_replica;
    while (std::count(types.begin(), types.end(), type) % per_replica != 0) types.push_back(type);
  }
  ScaleUp record{.at = world.now};
  for (const int type : types) {
    const Pool& pool = context.program.pools[type];
    const NodeId node = SpareNode(world, pool);
    if (node == kNone) continue;
    world.scaled[node] = {.is_booting = true};
    world.timers.insert({TimeAfter(world, pool.boot_time), EventKind::kBoot, node});
    context.Report(TraceKind::kNodeLaunched, node);
    record.nodes.push_back(node);
  }
  if (record.nodes.empty()) return false;
  for (size_t i = 0; i < view.groups.size(); ++i) {
    if (plan.group_fits[i]) record.groups.push_back(view.groups[i]);
  }
  for (size_t i = 0; i < view.work.size(); ++i) {
    if (plan.work_fits[i]) record.work.push_back(view.work[i]);
  }
  world.scale_ups.push_back(std::move(record));
  return true;
}

// One at a time, so that which of several equally idle nodes stays for the minimum is a choice.
bool StopAnIdleNode(const Context& context, const ScalingView& view, const ScalingPlan& plan) {
  const World& world = context.world;
  std::vector<int> counts(context.program.pools.size());
  for (const KnownNode& node : view.problem.nodes) {
    if (node.type != kNone) ++counts[node.type];
  }
  std::vector<NodeId> idle;
  for (size_t i = 0; i < view.nodes.size(); ++i) {
    const int type = view.problem.nodes[i].type;
    const bool is_spare =
        type != kNone && !plan.node_is_wanted[i] && counts[type] > view.problem.types[type].min_count;
    if (is_spare && IdleDeadlineOf(world, view.nodes[i]) <= world.now &&
        (idle.empty() || context.program.pool_of[idle[0]] == type))
      idle.push_back(view.nodes[i]);
  }
  if (idle.empty()) return false;
  const int type = context.program.pool_of[idle[0]];
  if (std::ssize(idle) > counts[type] - view.problem.types[type].min_count)
    idle = {ChooseAmong(context.chooser, ChoiceKind::kIdleNode, kNone, idle)};
  for (const NodeId node : idle) {
    context.Report(TraceKind::kNodeIdledOut, node);
    KillNode(context, node);
  }
  return true;
}

}  // namespace

ScalingView ViewForScaling(const World& world) {
  const Program& program = *world.program;
  ScalingView view;
  const std::optional<int> max_workers = program.scenario->max_workers;
  view.problem.max_nodes = max_workers ? *max_workers + 1 : INT32_MAX;
  for (const Pool& pool : program.pools) {
    const NodeSpec& spec = *pool.spec;
    view.problem.types.push_back({spec.autoscaler_resources.value_or(spec.resources),
                                  spec.autoscaler_labels.value_or(spec.labels), spec.min_count.value_or(0),
                                  spec.max_count.value_or(0)});
  }
  for (NodeId node = 0; node < world.cluster.node_count(); ++node) {
    if (!world.cluster.IsUp(node) && !world.scaled[node].is_booting) continue;
    view.nodes.push_back(node);
    view.problem.nodes.push_back(DescribeNode(world, node, view.problem.types));
  }
  AddGroups(world, view);
  AddWork(world, view);
  return view;
}

bool RunAutoscaler(const Context& context, bool may_stop) {
  World& world = context.world;
  if (context.program.pools.empty()) return false;
  const GroupQueue& queue = world.queue;
  const bool has_demand = !world.leases.empty() || !queue.fresh.empty() || !queue.backed_off.empty() ||
                          !queue.spinning.empty() || !queue.parked.empty();
  if (!NoteIdleNodes(world) && !has_demand) return false;
  const ScalingView view = ViewForScaling(world);
  const ScalingPlan plan = PlanScaling(view.problem);
  return Launch(context, view, plan) || (may_stop && StopAnIdleNode(context, view, plan));
}

void FinishBoot(const Context& context, NodeId node) {
  context.world.scaled[node].is_booting = false;
  // It may bear the name of a node that has gone, but it has a new id.
  context.world.cluster.SetState(node, NodeState::kNotJoined);
  context.world.keys.order.Forget(node);
  JoinNode(context, node);
}

Time NextIdleDeadline(const World& world) {
  Time next = kNever;
  for (NodeId node = 0; node < std::ssize(world.scaled); ++node) {
    if (const Time deadline = IdleDeadlineOf(world, node); deadline > world.now)
      next = std::min(next, deadline);
  }
  return next;
}

}  // namespace pgsim::sim
