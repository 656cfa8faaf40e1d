#include "sim/scenario/interpreter/world.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

template <typename Item>
void SwapRemove(std::vector<Item>& items, size_t position) {
  items[position] = items.back();
  items.pop_back();
}

}  // namespace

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

Event Agenda::operator[](size_t position) const {
  if (position < wakes.size()) return {EventKind::kStep, wakes[position]};
  position -= wakes.size();
  if (!starts.empty()) return starts[position];
  if (position < others.size()) return others[position];
  return {EventKind::kAttempt, attempts[position - others.size()]};
}

Event Agenda::Take(size_t position) {
  const Event event = (*this)[position];
  if (position < wakes.size()) {
    SwapRemove(wakes, position);
  } else if (position -= wakes.size(); !starts.empty()) {
    SwapRemove(starts, position);
  } else if (position < others.size()) {
    SwapRemove(others, position);
  } else {
    SwapRemove(attempts, position - others.size());
  }
  return event;
}

World::World(const Program& source)
    : program(&source),
      cluster(source.topology),
      occupants(source.topology.node_count()),
      scaled(source.pool_of.size()),
      groups(source.groups.size()),
      work(source.work_count()),
      scripts(source.scripts.size()),
      rankings(source.rankings.size()) {
  for (NodeId node = 0; node < source.initial_nodes; ++node) cluster.SetState(node, NodeState::kAlive);
  for (GroupId group = 0; group < std::ssize(groups); ++group) {
    groups[group].plan = group;
    groups[group].bundles.resize(source.groups[group].request.size());
    latest_group.push_back(group);
  }
  for (const HostPlan& host : source.hosts)
    hosts.push_back({std::vector<HostJob>(host.tenants.size()), host.owners});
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
                                      "its job ended",
                                      "its owner ended",
                                      "its owner died",
                                      "its node died",
                                      "its node was preempted",
                                      "no node can take it"};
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
