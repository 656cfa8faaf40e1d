// One attempt to place a group of 8 bundles, on a cluster of 10 node types that is partly in use.
#include <benchmark/benchmark.h>

#include "sim/placement/bundle_order.h"
#include "sim/placement/bundle_policy.h"

namespace pgsim::sim {
namespace {

constexpr int kNodeTypes = 10;
constexpr int kGroupSize = 8;

Topology MixedTopology(int64_t nodes) {
  Topology topology;
  for (int type = 0; type < kNodeTypes; ++type) {
    const Demand totals =
        topology.resources.Intern({{"CPU", 32 + 16 * type}, {"GPU", 8}, {"memory", 1e11 * (type + 1)}});
    topology.types.emplace_back(topology.resources, totals, Labels());
  }
  for (int node = 0; node < nodes; ++node) topology.AddNode(std::to_string(node), "", node % kNodeTypes);
  topology.MatchFilters();
  return topology;
}

void PlaceGroup(benchmark::State& state, Strategy strategy) {
  Topology topology = MixedTopology(state.range(0));
  Cluster cluster(topology);
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    cluster.SetState(node, NodeState::kAlive);
    cluster.Take(node, {kCpu, kNone, static_cast<Amount>(Scramble(node) % 16) * kUnit});
  }
  const GroupRequest group{
      strategy, {{topology.resources.Intern({{"CPU", 2}, {"GPU", 1}})}}, std::vector<int32_t>(kGroupSize)};
  SeededChooser chooser(1);
  const std::vector<int32_t> ranks = RankResources(topology.resources, {}, chooser);
  while (state.KeepRunning()) {
    const Attempt attempt =
        AttemptPlacement(cluster, {0, &group, std::vector<NodeId>(kGroupSize, kNone), ranks}, chooser);
    if (attempt.status != AttemptStatus::kPlaced) state.SkipWithError("the group was not placed");
  }
  state.SetItemsProcessed(state.iterations() * kGroupSize);
}

void ClusterSizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(100)->Arg(1000)->Arg(10000)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(PlaceGroup, PACK, Strategy::kPack)->Apply(ClusterSizes);
BENCHMARK_CAPTURE(PlaceGroup, SPREAD, Strategy::kSpread)->Apply(ClusterSizes);
BENCHMARK_CAPTURE(PlaceGroup, STRICT_PACK, Strategy::kStrictPack)->Apply(ClusterSizes);
BENCHMARK_CAPTURE(PlaceGroup, STRICT_SPREAD, Strategy::kStrictSpread)->Apply(ClusterSizes);

}  // namespace
}  // namespace pgsim::sim
