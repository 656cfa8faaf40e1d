#include "sim/ray/placement/room_watch.h"

#include <algorithm>
#include <memory>

#include "sim/ray/placement/free_tree.h"

namespace pgsim::sim {
namespace {

// `free_of(i)` is what a node has of the i-th resource asked for.
template <typename FreeOf>
int64_t PlacesIn(const Demand& demand, int64_t most, const FreeOf& free_of) {
  for (size_t i = 0; i < demand.size(); ++i) {
    const Amount free = free_of(i);
    if (free < demand[i].amount) return 0;
    if (most > 1) most = std::min(most, free / demand[i].amount);
  }
  return most;
}

int64_t PlacesInCluster(const Cluster& cluster, const NodeQuery& query, int64_t most_per_node) {
  int64_t places = 0;
  if (const FreeTree* tree = FreeTreeFor(cluster, query)) {
    tree->ForEachWithRoom(query.demand, [&](FreeTree::Point free, size_t nodes) {
      places += static_cast<int64_t>(nodes) *
                PlacesIn(query.demand, most_per_node, [&](size_t i) { return free[i]; });
    });
    return places;
  }
  for (NodeId node{0}; node < cluster.node_count(); ++node) {
    if (!query.MayUse(cluster, node)) continue;
    places += PlacesIn(query.demand, most_per_node,
                       [&](size_t i) { return cluster.Free(node, query.demand[i].resource); });
  }
  return places;
}

}  // namespace

RoomWatch& RoomWatch::Of(const Cluster& cluster) {
  RoomWatch& watch = cluster.indexes().Require({static_cast<int64_t>(IndexKind::kRoomWatch)},
                                               [&] { return std::make_unique<RoomWatch>(cluster); });
  watch.CatchUp([&](NodeId node) { watch.Update(cluster, node); });
  return watch;
}

RoomWatch::RoomWatch(const Cluster& cluster) : free_(cluster.topology().resources.size()) {
  const NodeId last = cluster.node_count() - 1;
  counted_.resize(cluster.topology().nodes[last].row + cluster.Row(last).size());
  for (NodeId node{0}; node <= last; ++node) Update(cluster, node);
}

bool RoomWatch::MightFit(const Cluster& cluster, size_t slot, const GroupRequest& request) {
  if (slot >= watched_.size()) watched_.resize(slot + 1);
  Watched& watched = watched_[slot];
  if (watched.request != &request) watched = Watch(cluster, request);
  return std::all_of(watched.counts.begin(), watched.counts.end(),
                     [](const Count& count) { return count.places >= count.needed; }) &&
         std::all_of(watched.sum.begin(), watched.sum.end(),
                     [&](const Need& need) { return free_[need.resource] >= need.amount; });
}

void RoomWatch::Forget(size_t slot) {
  if (slot < watched_.size()) watched_[slot] = {};
}

RoomWatch::Watched RoomWatch::Watch(const Cluster& cluster, const GroupRequest& request) {
  Watched watched{&request};
  const auto add = [&](NodeQuery query, int64_t needed, int64_t most_per_node) {
    if (query.demand.empty()) return;
    const int64_t places = PlacesInCluster(cluster, query, most_per_node);
    watched.counts.push_back({std::move(query), needed, most_per_node, places});
  };
  if (request.strategy == Strategy::kStrictPack) {
    add(SumOfBundles(request, {}), 1, 1);
    return watched;
  }
  const auto bundles = CountByShape(request, {});
  for (size_t shape = 0; shape < bundles.size(); ++shape) {
    add(QueryOf(request.shapes[shape]), bundles[shape],
        request.strategy == Strategy::kStrictSpread ? 1 : bundles[shape]);
  }
  if (request.shapes.size() > 1) watched.sum = SumOfBundles(request, {}).demand;
  return watched;
}

void RoomWatch::Update(const Cluster& cluster, NodeId node) {
  const Topology& topology = cluster.topology();
  const TypeId type_id = topology.nodes[node].type;
  const NodeType& type = topology.types[type_id];
  const std::span<Amount> before(&counted_[topology.nodes[node].row], type.pool_count());
  absl::InlinedVector<Amount, 8> after(before.size());
  for (size_t slot = 0; slot < after.size() && cluster.IsUsable(node); ++slot)
    after[slot] = std::max<Amount>(0, cluster.Row(node)[slot]);
  if (std::equal(before.begin(), before.end(), after.begin())) return;

  for (Watched& watched : watched_) {
    for (Count& count : watched.counts) {
      if (!count.query.Admits(topology, type_id)) continue;
      const auto places = [&](const Amount* pools) {
        return PlacesIn(count.query.demand, count.most_per_node, [&](size_t i) {
          const int32_t slot = type.SlotOf(count.query.demand[i].resource);
          return slot == kNone ? 0 : pools[slot];
        });
      };
      count.places += places(after.data()) - places(before.data());
    }
  }
  for (const Need& total : type.totals()) {
    const int32_t slot = type.SlotOf(total.resource);
    free_[total.resource] += after[slot] - before[slot];
  }
  std::copy(after.begin(), after.end(), before.begin());
}

}  // namespace pgsim::sim
