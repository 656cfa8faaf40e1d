#include "sim/ray/cluster/topology.h"

#include <algorithm>
#include <span>
#include <utility>

namespace pgsim::sim {

NodeType::NodeType(const ResourceTable& table, const Demand& totals, Labels labels)
    : totals_(totals), labels_(std::move(labels)) {
  for (ResourceId resource{0}; resource < kFirstCustom; ++resource) pools_.push_back({resource});
  for (const Need& total : totals) {
    if (total.resource >= kFirstCustom) pools_.push_back({total.resource});
  }
  for (const Pool& pool : pools_) idle_row_.push_back(AmountIn(totals, pool.resource));
  for (Pool& pool : pools_) {
    if (!table.is_device(pool.resource)) continue;
    pool.first_device_slot = static_cast<int32_t>(idle_row_.size());
    idle_row_.resize(idle_row_.size() + AmountIn(totals, pool.resource) / kUnit, kUnit);
  }
}

bool NodeType::Covers(const Demand& demand) const {
  return std::all_of(demand.begin(), demand.end(),
                     [&](const Need& need) { return Total(need.resource) >= need.amount; });
}

const std::string* Topology::Label(NodeId node, const std::string& key) const {
  if (key == kNodeIdLabel) return &nodes[node].name;
  const Labels& labels = TypeOf(node).labels();
  const auto label = labels.find(key);
  return label == labels.end() ? nullptr : &label->second;
}

NodeId Topology::AddNode(std::string name, std::string ip, TypeId type) {
  const int64_t row = nodes.empty() ? 0 : nodes.back().row + std::ssize(types[nodes.back().type].idle_row());
  nodes.push_back({std::move(name), std::move(ip), type, row});
  return node_count() - 1;
}

void Topology::MatchFilters() {
  if (filters.empty()) filters.emplace_back();
  for (NodeFilter& filter : filters) {
    for (const NodeType& type : std::span(types).subspan(filter.admits.size())) {
      filter.admits.push_back(
          std::all_of(filter.selector.begin(), filter.selector.end(),
                      [&](const LabelConstraint& constraint) { return constraint.Matches(type.labels()); }));
    }
  }
}

}  // namespace pgsim::sim
