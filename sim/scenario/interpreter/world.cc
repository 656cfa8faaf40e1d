#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

World::World(const Program& source) : Core(source), program(&source) {
  for (NodeId node{0}; node < source.initial_nodes; ++node) cluster.SetState(node, NodeState::kAlive);
  scripts.resize(source.scripts.size());
  rankings.resize(source.rankings.size());
  for (const HostPlan& host : source.hosts)
    hosts.push_back({std::vector<HostJob>(host.tenants.size()), host.owners});
}

// Turns stand after the wakes, so that taking the first of everything lets a script run on.
int64_t World::TurnAt(size_t position) const {
  const bool is_turn =
      TakesCalls(*this) && position >= agenda.wakes.size() && position - agenda.wakes.size() < turns.size();
  return is_turn ? static_cast<int64_t>(position - agenda.wakes.size()) : kNone;
}

size_t World::EventAt(size_t position) const {
  return TakesCalls(*this) && position >= agenda.wakes.size() ? position - turns.size() : position;
}

Occurrence World::OccurrenceAt(size_t position) const {
  if (const int64_t turn = TurnAt(position); turn != kNone) return turns[turn];
  return EnabledAt(*this, EventAt(position));
}

}  // namespace pgsim::sim
