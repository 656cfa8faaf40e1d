#pragma once

#include <span>

#include "absl/container/inlined_vector.h"
#include "sim/ray/placement/policy.h"

namespace pgsim::sim {

// A copy of one node's state, on which to try bundles. It does not say which node, so that a policy cannot
// tell equal nodes apart.
class NodeSketch {
 public:
  NodeSketch(const Situation& situation, NodeId node);
  // An idle node.
  NodeSketch(const Topology& topology, TypeId type);

  TypeId type() const { return type_id_; }
  GpuClasses gpu_classes() const { return gpu_classes_; }
  Amount Free(ResourceId resource) const {
    const int32_t slot = type_->SlotOf(resource);
    return slot == kNone ? 0 : row_[slot];
  }
  // What is free on each.
  std::span<const Amount> gpus() const { return Devices(kGpu); }

  // Whether the pools and the single devices have room.
  bool Fits(const Demand& demand) const;
  // The demand must fit. A fraction of a GPU comes from the device `gpu`; with kNone, and for all else,
  // devices are picked as Ray's nodes do. Appends what it took to `taken`, if given.
  void Take(const Demand& demand, int32_t gpu = kNone, Shares* taken = nullptr);

  friend bool operator==(const NodeSketch&, const NodeSketch&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const NodeSketch& node) {
    return H::combine(std::move(state), node.type_id_, node.gpu_classes_, node.row_);
  }

 private:
  // `resource` is one that the node has a slot for.
  std::span<const Amount> Devices(ResourceId resource) const {
    const int32_t slot = type_->SlotOf(resource);
    const int32_t first = type_->first_device_slot(slot);
    if (first == kNone) return {};
    return {row_.data() + first, static_cast<size_t>(type_->idle_row()[slot] / kUnit)};
  }

  const NodeType* type_;
  TypeId type_id_;
  GpuClasses gpu_classes_ = 0;
  absl::InlinedVector<Amount, 12> row_;
};

}  // namespace pgsim::sim
