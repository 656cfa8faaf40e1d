#include "sim/check/judge/forced_splits.h"

#include <algorithm>
#include <set>

#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// What one worker takes of a node: its bundle, if it has one.
BundleShape FootprintOf(const World& world, WorkId work) {
  const WorkPlan& plan = world.program->PlanOf(work);
  if (plan.group == kNone || plan.BundleOf(work) == kAnyBundle) return {plan.held, plan.filters.front()};
  return world.program->groups[plan.group].request.bundle(plan.BundleOf(work));
}

// Each block takes the tightest node that holds what is left of it, after as many of the largest as it needs.
// The first begins on a node with room for `pinned`, if that is not zero.
int64_t FewestSpans(int64_t pinned, std::multiset<int64_t> room, int64_t workers, int64_t block_size) {
  int64_t spans = 0;
  for (; workers > 0; workers -= block_size) {
    for (int64_t left = std::min(workers, block_size); left > 0; ++spans) {
      if (room.empty()) return INT64_MAX;
      const auto node = room.lower_bound(spans == 0 && pinned > 0 ? pinned : std::min(left, *room.rbegin()));
      const int64_t spare = room.extract(node).value() - left;
      if (spare > 0) room.insert(spare);
      left = -spare;
    }
  }
  return spans;
}

}  // namespace

bool AreSplitsForced(const World& world, const std::vector<Subject>& workers, int block_size) {
  std::set<std::pair<int64_t, NodeId>> spans;
  for (int64_t position = 0; position < std::ssize(workers); ++position)
    spans.emplace(position / block_size, NodeOf(world, workers[position]));
  if (std::ssize(spans) * block_size < std::ssize(workers) + block_size) return true;

  // The first bundle may also hold the framework's own actor.
  WorkId last = kNone;
  for (const Subject& worker : workers) last = std::max(last, WorkOf(world, worker));
  BundleShape shape = FootprintOf(world, last);
  // A pin to an address says where, not how much.
  const auto is_pin = [&](const Need& need) {
    return world.program->topology.resources.name(need.resource).starts_with("node:");
  };
  shape.demand.erase(std::remove_if(shape.demand.begin(), shape.demand.end(), is_pin), shape.demand.end());
  NodeId pin = kNone;
  for (const Subject& worker : workers) {
    const Demand demand = FootprintOf(world, WorkOf(world, worker)).demand;
    if (std::any_of(demand.begin(), demand.end(), is_pin)) pin = NodeOf(world, worker);
  }
  int64_t pinned = 0;
  std::multiset<int64_t> room;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (!world.cluster.IsUp(node) || !world.cluster.IsFeasible(node, shape.demand, shape.filter)) continue;
    int64_t places = std::ssize(workers);
    for (const Need& need : shape.demand)
      places = std::min(places, world.cluster.Total(node, need.resource) / need.amount);
    room.insert(places);
    if (node == pin) pinned = places;
  }
  return std::ssize(spans) <= FewestSpans(pinned, std::move(room), std::ssize(workers), block_size);
}

}  // namespace pgsim::sim
