#include "sim/ray/cluster/cluster.h"

#include <algorithm>
#include <utility>

namespace pgsim::sim {

const char* NameOf(NodeState state) {
  switch (state) {
    case NodeState::kNotJoined:
      return "NOT_JOINED";
    case NodeState::kAlive:
      return "ALIVE";
    case NodeState::kDraining:
      return "DRAINING";
    case NodeState::kDead:
      break;
  }
  return "DEAD";
}

Cluster::Cluster(const Topology& topology) : topology_(&topology), indexes_(NodeId()) { Grow(topology); }

void Cluster::Grow(const Topology& topology) {
  topology_ = &topology;
  indexes_ = NodeIndexes(topology.node_count());
  for (const NodeInfo& node : std::span(topology.nodes).subspan(nodes_.states.size())) {
    const std::vector<Amount>& row = topology.types[node.type].idle_row();
    nodes_.free.insert(nodes_.free.end(), row.begin(), row.end());
  }
  nodes_.states.resize(topology.nodes.size(), NodeState::kNotJoined);
  usable_by_type_.resize(topology.types.size());
}

void Cluster::Retype(const Topology& before) {
  const Topology& topology = *topology_;
  Cluster old = std::exchange(*this, Cluster(topology));
  old.topology_ = &before;
  for (NodeId node{0}; node < before.node_count(); ++node) {
    SetState(node, old.state(node));
    for (const Need& total : before.TypeOf(node).totals()) {
      const std::span<const Amount> devices = old.FreeByDevice(node, total.resource);
      if (devices.empty()) Take(node, {total.resource, kNone, total.amount - old.Free(node, total.resource)});
      for (int32_t device = 0; device < std::ssize(devices); ++device)
        Take(node, {total.resource, device, kUnit - devices[device]});
    }
  }
  departures_ = old.departures_;
}

void Cluster::SetState(NodeId node, NodeState state) {
  const int32_t gain = (state == NodeState::kAlive ? 1 : 0) - (IsUsable(node) ? 1 : 0);
  usable_count_ += gain;
  usable_by_type_[topology_->nodes[node].type] += gain;
  departures_ += gain < 0 ? 1 : 0;
  indexes_.NoteChange(node);
  up_count_ -= IsUp(node) ? 1 : 0;
  nodes_.states[node] = state;
  up_count_ += IsUp(node) ? 1 : 0;
}

std::span<const Amount> Cluster::Row(NodeId node) const {
  return {nodes_.free.data() + topology_->nodes[node].row, topology_->TypeOf(node).idle_row().size()};
}

std::span<const Amount> Cluster::FreeByDevice(NodeId node, ResourceId resource) const {
  const NodeType& type = topology_->TypeOf(node);
  const int32_t slot = type.SlotOf(resource);
  if (slot == kNone || type.first_device_slot(slot) == kNone) return {};
  return Row(node).subspan(type.first_device_slot(slot), type.idle_row()[slot] / kUnit);
}

bool Cluster::IsAvailable(NodeId node, const Demand& demand, FilterId filter) const {
  return topology_->Admits(filter, node) && std::all_of(demand.begin(), demand.end(), [&](const Need& need) {
           return Free(node, need.resource) >= need.amount;
         });
}

bool Cluster::Pick(NodeId node, const Demand& demand, Shares& shares) const {
  for (const Need& need : demand) {
    if (Free(node, need.resource) < need.amount) return false;
    if (!topology_->resources.is_device(need.resource)) {
      shares.push_back({need.resource, kNone, need.amount});
    } else if (!PickDevices(need.resource, need.amount, FreeByDevice(node, need.resource), shares)) {
      return false;
    }
  }
  return true;
}

void Cluster::Change(NodeId node, const Share& share, Amount by) {
  const NodeType& type = topology_->TypeOf(node);
  const int32_t slot = type.SlotOf(share.resource);
  Amount* row = nodes_.free.data() + topology_->nodes[node].row;
  row[slot] += by;
  indexes_.NoteChange(node);
  if (share.device != kNone) row[type.first_device_slot(slot) + share.device] += by;
}

}  // namespace pgsim::sim
