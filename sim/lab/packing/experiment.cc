#include "sim/lab/packing/experiment.h"

#include <algorithm>
#include <utility>

#include "sim/base/hash.h"
#include "sim/lab/policies/score_cache.h"
#include "sim/ray/core/placing.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

enum class DrawPurpose : uint8_t { kArrivals, kRanking };

// The same on every machine, which the standard library's shuffles and distributions are not.
class PackingDraws {
 public:
  PackingDraws(uint64_t seed, DrawPurpose purpose) : draws_(DigestOf(seed, purpose).low) {}

  size_t Below(size_t count) { return draws_.Next() % count; }
  void Shuffle(auto& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[Below(left)]);
  }

 private:
  Draws draws_;
};

// The nodes numbered at random, so that the first of any tie is the first in one random ranking.
Topology RankNodes(const Topology& topology, uint64_t seed) {
  std::vector<TypeId> types;
  for (const NodeInfo& node : topology.nodes) types.push_back(node.type);
  std::sort(types.begin(), types.end());
  PackingDraws(seed, DrawPurpose::kRanking).Shuffle(types);
  Topology ranked;
  ranked.resources = topology.resources;
  ranked.types = topology.types;
  ranked.filters = topology.filters;
  for (const TypeId type : types) ranked.AddNode("", "", type);
  return ranked;
}

}  // namespace

std::vector<int32_t> DrawArrivals(const PackingWorkload& workload, uint64_t seed) {
  const auto gpu_of = [&](int32_t shape) { return AmountIn(workload.mix[shape].shape.demand, kGpu); };
  std::vector<int32_t> tasks;
  Amount demand = 0;
  for (int32_t shape = 0; shape < std::ssize(workload.mix); ++shape) {
    tasks.insert(tasks.end(), workload.mix[shape].count, shape);
    demand += workload.mix[shape].count * gpu_of(shape);
  }
  PackingDraws draws(seed, DrawPurpose::kArrivals);
  draws.Shuffle(tasks);

  const Amount target = workload.gpus * kFinalLoad / 100;
  if (demand >= target) {
    // The last of a shuffled list is as random as any.
    for (; demand > target; tasks.pop_back()) demand -= gpu_of(tasks.back());
    return tasks;
  }
  // As in the paper, only one GPU of a task counts in the test, so the last task may overshoot.
  const size_t originals = tasks.size();
  while (true) {
    const int32_t copy = tasks[draws.Below(originals)];
    if (demand + std::min(gpu_of(copy), kUnit) > target) return tasks;
    tasks.push_back(copy);
    demand += gpu_of(copy);
  }
}

void CurveRecorder::Record(Amount offered, Amount allocated) {
  Amount percent = 100 * offered / gpus_;
  const Amount twice_the_rest = 2 * (100 * offered % gpus_);
  if (twice_the_rest > gpus_ || (twice_the_rest == gpus_ && percent % 2 == 1)) ++percent;
  if (percent > kFinalLoad) return;
  Window& window = windows_[percent];
  window = {window.count + 1, window.sum + static_cast<double>(allocated), allocated};
}

AllocationCurve CurveRecorder::Finish() const {
  AllocationCurve curve{};
  Amount last = 0;
  for (size_t percent = 0; percent < curve.size(); ++percent) {
    const Window& window = windows_[percent];
    if (window.count > 0) last = window.last;
    const double allocated =
        window.count > 0 ? window.sum / static_cast<double>(window.count) : static_cast<double>(last);
    curve[percent] = 100 * allocated / static_cast<double>(gpus_);
  }
  return curve;
}

PackingRun RunPacking(const PackingWorkload& workload, const Policy& policy, uint64_t seed, Scores scores) {
  const Topology topology = RankNodes(workload.topology, seed);
  Cluster cluster(topology);
  for (NodeId node{0}; node < cluster.node_count(); ++node) cluster.SetState(node, NodeState::kAlive);
  std::vector<GpuClasses> classes(cluster.node_count());
  ScoreCache cache;
  const Situation situation{cluster, classes, scores == Scores::kCached ? &cache : nullptr};
  FirstChooser by_rank;
  SeededChooser by_lot(seed);
  Chooser& chooser = policy.draws_lots() ? static_cast<Chooser&>(by_lot) : by_rank;
  const std::vector<int32_t> resource_ranks = RankResources(topology.resources, {}, by_rank);
  std::vector<GroupRequest> groups;
  for (const MixEntry& entry : workload.mix) groups.push_back({Strategy::kPack, {entry.shape}, {0}});

  std::vector<Bundle> reserved;
  const auto place = [&](const GroupRequest& group) {
    const Placement placement =
        policy.Place(situation, {GroupId(), &group, {kNone}, resource_ranks}, chooser);
    // Ray is blind to single GPUs, so the node that it picks may refuse. It would pick that node again.
    reserved.assign(1, Bundle());
    if (placement.attempt.status != AttemptStatus::kPlaced ||
        ReserveBundles(cluster, group, placement, reserved) != kNone)
      return false;
    const NodeId node = reserved[0].node;
    classes[node] |= GpuClassOf(group.bundle(0).demand);
    cache.NoteChange(node);
    return true;
  };

  PackingRun run;
  CurveRecorder recorder(workload.gpus);
  Amount offered = 0;
  Amount allocated = 0;
  for (const int32_t shape : DrawArrivals(workload, seed)) {
    const Amount gpu = AmountIn(groups[shape].bundle(0).demand, kGpu);
    const bool is_placed = place(groups[shape]);
    ++(is_placed ? run.placed : run.dropped);
    offered += gpu;
    allocated += is_placed ? gpu : 0;
    recorder.Record(offered, allocated);
  }
  run.allocation = recorder.Finish();
  return run;
}

}  // namespace pgsim::sim
