// What never changes about the nodes, those that join later included.
#pragma once

#include <string>
#include <vector>

#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

// Nodes with equal totals and labels. A node's amounts lie in one row: a slot for each predefined resource,
// one for each custom resource that it has, and then one for each device. So a resource that few nodes have
// costs the others nothing.
class NodeType {
 public:
  NodeType(const ResourceTable& table, const Demand& totals, Labels labels);

  // kNone if these nodes lack the resource.
  int32_t SlotOf(ResourceId resource) const {
    if (resource < kFirstCustom) return resource;
    for (int32_t slot = kFirstCustom; slot < std::ssize(pools_); ++slot) {
      if (pools_[slot].resource == resource) return slot;
    }
    return kNone;
  }
  Amount Total(ResourceId resource) const {
    const int32_t slot = SlotOf(resource);
    return slot == kNone ? 0 : idle_row_[slot];
  }
  bool Covers(const Demand& demand) const;

  int32_t pool_count() const { return static_cast<int32_t>(pools_.size()); }
  // Where the devices of a pool lie in the row; kNone if it has none.
  int32_t first_device_slot(int32_t slot) const { return pools_[slot].first_device_slot; }
  const std::vector<Amount>& idle_row() const { return idle_row_; }
  const Demand& totals() const { return totals_; }
  const Labels& labels() const { return labels_; }

 private:
  struct Pool {
    ResourceId resource = kNone;
    int32_t first_device_slot = kNone;
  };

  std::vector<Pool> pools_;
  std::vector<Amount> idle_row_;
  Demand totals_;
  Labels labels_;
};

struct NodeInfo {
  std::string name;
  std::string ip;  // Empty if the scenario gives none.
  TypeId type = kNone;
  int64_t row = 0;  // Where its amounts start.
};

// A selector and the node types that it admits. A node that a selector names by id has a type of its own.
struct NodeFilter {
  Selector selector;
  std::vector<bool> admits;
};

inline constexpr FilterId kAnyNode{0};

// How the default policy for tasks and actors is tuned, with Ray's defaults.
struct HybridSettings {
  float spread_threshold = 0.5F;
  // It picks among so many of the best nodes, or this part of the cluster if that is more.
  int32_t top_k_absolute = 1;
  float top_k_fraction = 0.2F;
};

struct Topology {
  HybridSettings hybrid;
  ResourceTable resources;
  std::vector<NodeType> types;
  std::vector<NodeInfo> nodes;
  std::vector<NodeFilter> filters;

  NodeId node_count() const { return static_cast<NodeId>(nodes.size()); }
  const NodeType& TypeOf(NodeId node) const { return types[nodes[node].type]; }
  bool AdmitsType(FilterId filter, TypeId type) const {
    return filter == kAnyNode || filters[filter].admits[type];
  }
  bool Admits(FilterId filter, NodeId node) const {
    return filter == kAnyNode || AdmitsType(filter, nodes[node].type);
  }
  // Null if the node lacks the label.
  const std::string* Label(NodeId node, const std::string& key) const;
  std::string Describe(const Demand& demand) const {
    return FormatQuantities(ToQuantities(resources, demand));
  }

  NodeId AddNode(std::string name, std::string ip, TypeId type);
  // Call it after adding types or filters.
  void MatchFilters();
};

}  // namespace pgsim::sim
