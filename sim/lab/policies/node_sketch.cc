#include "sim/lab/policies/node_sketch.h"

#include <algorithm>

namespace pgsim::sim {

NodeSketch::NodeSketch(const Situation& situation, NodeId node)
    : type_(&situation.cluster.topology().TypeOf(node)),
      type_id_(situation.cluster.topology().nodes[node].type),
      gpu_classes_(situation.gpu_classes.empty() ? 0 : situation.gpu_classes[node]),
      row_(situation.cluster.Row(node).begin(), situation.cluster.Row(node).end()) {}

NodeSketch::NodeSketch(const Topology& topology, TypeId type)
    : type_(&topology.types[type]),
      type_id_(type),
      row_(type_->idle_row().begin(), type_->idle_row().end()) {}

bool NodeSketch::Fits(const Demand& demand) const {
  return std::all_of(demand.begin(), demand.end(), [&](const Need& need) {
    if (Free(need.resource) < need.amount) return false;
    if (type_->first_device_slot(type_->SlotOf(need.resource)) == kNone) return true;
    const Amount whole = need.amount / kUnit;
    const Amount fraction = need.amount % kUnit;
    Amount untouched = 0;
    Amount with_room = 0;
    for (const Amount free : Devices(need.resource)) {
      untouched += free == kUnit ? 1 : 0;
      with_room += free >= fraction ? 1 : 0;
    }
    return untouched >= whole && (fraction == 0 || with_room > whole);
  });
}

void NodeSketch::Take(const Demand& demand, int32_t gpu, Shares* taken) {
  gpu_classes_ |= GpuClassOf(demand);
  for (const Need& need : demand) {
    const int32_t slot = type_->SlotOf(need.resource);
    const int32_t first = type_->first_device_slot(slot);
    row_[slot] -= need.amount;
    if (first == kNone || (need.resource == kGpu && gpu != kNone)) {
      if (first != kNone) row_[first + gpu] -= need.amount;
      if (taken != nullptr) taken->push_back({need.resource, first == kNone ? kNone : gpu, need.amount});
      continue;
    }
    Shares shares;
    PickDevices(need.resource, need.amount, Devices(need.resource), shares);
    for (const Share& share : shares) row_[first + share.device] -= share.amount;
    if (taken != nullptr) taken->insert(taken->end(), shares.begin(), shares.end());
  }
}

}  // namespace pgsim::sim
