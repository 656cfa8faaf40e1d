#include "sim/ray/core/state.h"

#include <algorithm>

namespace pgsim::sim {

Core::Core(const Catalog& declared) : State{Cluster(declared.topology)}, catalog(&declared) { Grow(); }

void Core::Grow() {
  cache.occupants.resize(catalog->topology.node_count());
  cache.is_fresh_node.resize(catalog->topology.node_count());
  scaled.resize(catalog->pool_of.size());
  work.resize(catalog->work_count());
  if (groups.empty()) groups.reserve(catalog->declared_groups.size());
  for (GroupId id = groups.next_id(); id < catalog->declared_groups.next_id(); ++id) {
    groups.push_back({.origin = id, .latest = id});
    groups.back().bundles.resize(catalog->declared_groups[id]->request.size());
  }
}

std::span<const int32_t> Group::PlacedOn(NodeId node) const {
  const auto from = [&](NodeId first) {
    return std::partition_point(placed.begin(), placed.end(),
                                [&](int32_t bundle) { return bundles[bundle].node < first; });
  };
  return {from(node), from(node + 1)};
}

std::vector<NodeId> Group::Nodes() const {
  std::vector<NodeId> nodes;
  nodes.reserve(bundles.size());
  for (const Bundle& bundle : bundles) nodes.push_back(bundle.node);
  return nodes;
}

const char* NameOf(GroupState state) {
  constexpr const char* kNames[] = {"NOT_SUBMITTED", "PENDING", "CREATED",
                                    "RESCHEDULING",  "REMOVED", "REJECTED"};
  return kNames[static_cast<int>(state)];
}

const char* NameOf(WorkState state) {
  constexpr const char* kNames[] = {"NOT_SUBMITTED", "PENDING", "RUNNING", "FINISHED", "DEAD", "REJECTED"};
  return kNames[static_cast<int>(state)];
}

const char* Describe(Cause cause) {
  constexpr const char* kClauses[] = {"",
                                      "it was killed",
                                      "its group was removed",
                                      "its last handle went out of scope",
                                      "it exited",
                                      "its job ended",
                                      "its owner ended",
                                      "its owner died",
                                      "its node died",
                                      "its node was preempted",
                                      "no node can take it",
                                      "its process died",
                                      "it raised"};
  return kClauses[static_cast<int>(cause)];
}

std::vector<int> DeviceIndexesOf(const Work& work, ResourceId resource) {
  std::vector<int> ids;
  for (const Charge& charge : work.charges) {
    if (charge.share.resource == resource) ids.push_back(charge.share.device);
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

std::vector<int> DeviceIndexesOf(const Bundle& bundle, ResourceId resource) {
  std::vector<int> ids;
  for (const Stock& stock : bundle.stock) {
    if (stock.reserved.resource == resource) ids.push_back(stock.reserved.device);
  }
  return ids;
}

}  // namespace pgsim::sim
