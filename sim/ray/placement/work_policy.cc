#include "sim/ray/placement/work_policy.h"

#include <algorithm>
#include <utility>

#include "sim/ray/placement/node_ranking.h"

namespace pgsim::sim {
namespace {

bool AnyAvailable(std::span<const Candidate> candidates) {
  return std::any_of(candidates.begin(), candidates.end(), [](const Candidate& c) { return c.available; });
}

template <typename Predicate>
std::vector<NodeId> NodesWhere(std::span<const Candidate> candidates, Predicate predicate) {
  std::vector<NodeId> nodes;
  for (const Candidate& candidate : candidates) {
    if (predicate(candidate)) nodes.push_back(candidate.node);
  }
  return nodes;
}

size_t TopCount(const Cluster& cluster, size_t nodes) {
  const HybridSettings& hybrid = cluster.topology().hybrid;
  const auto part = static_cast<int32_t>(static_cast<float>(cluster.up_count()) * hybrid.top_k_fraction);
  return std::clamp<size_t>(std::max(hybrid.top_k_absolute, part), 1, nodes);
}

NodeId PickLowScore(const WorkChoice& choice, std::vector<NodeId> nodes) {
  std::vector<float> scores;
  scores.reserve(nodes.size());
  for (const NodeId node : nodes) scores.push_back(HybridScore(choice.cluster, node));
  if (std::binary_search(nodes.begin(), nodes.end(), choice.decider) &&
      HybridScore(choice.cluster, choice.decider) <= *std::min_element(scores.begin(), scores.end())) {
    return choice.decider;
  }
  const size_t top = TopCount(choice.cluster, nodes.size());
  // Without a lasting order, any node that scores no worse than the last of the best may be among them.
  const bool forgets = choice.chooser.forgets_orders();
  const size_t position =
      forgets ? top - 1 : ChoosePosition(choice.chooser, ChoiceKind::kTopK, choice.work, top);
  std::nth_element(scores.begin(), scores.begin() + static_cast<ptrdiff_t>(position), scores.end());
  const float score = scores[position];
  if (forgets) {
    std::erase_if(nodes, [&](NodeId node) { return HybridScore(choice.cluster, node) > score; });
    return ChooseAmong(choice.chooser, ChoiceKind::kRandomNode, choice.work, nodes);
  }
  const auto better = std::count_if(scores.begin(), scores.end(), [&](float other) { return other < score; });
  std::erase_if(nodes, [&](NodeId node) { return HybridScore(choice.cluster, node) != score; });
  return choice.keys.order.Nth(nodes, position - better, choice.chooser);
}

void FillRing(const WorkChoice& choice) {
  NodeKeys& keys = choice.keys;
  if (!keys.ring.empty()) return;
  keys.ring_sorted = 0;
  for (NodeId node{0}; node < choice.cluster.node_count(); ++node) {
    if (choice.cluster.IsUp(node)) keys.ring.push_back(node);
  }
}

NodeId RingAt(const WorkChoice& choice, size_t position) {
  NodeKeys& keys = choice.keys;
  if (position >= keys.ring_sorted) {
    const size_t sorted = choice.chooser.order_seed() ? keys.ring.size() : position + 1;
    keys.order.SortFront(std::span(keys.ring).subspan(keys.ring_sorted), sorted - keys.ring_sorted,
                         choice.chooser);
    keys.ring_sorted = sorted;
  }
  return keys.ring[position];
}

}  // namespace

float HybridScore(const Cluster& cluster, NodeId node) {
  float busiest = 0;
  for (const ResourceId resource : {kCpu, kMemory, kObjectStore}) {
    const Amount total = cluster.Total(node, resource);
    if (total == 0) continue;
    // A node reports nothing below zero, though a waking task can take its CPU there.
    const Amount free = std::max<Amount>(0, cluster.Free(node, resource));
    busiest = std::max(busiest, static_cast<float>(1 - ToDouble(free) / ToDouble(total)));
  }
  return busiest < cluster.topology().hybrid.spread_threshold ? 0 : busiest;
}

Candidate PickHybrid(const WorkChoice& choice, std::span<const Candidate> candidates, bool asks_for_gpu) {
  if (candidates.size() == 1) return candidates[0];
  const bool available = AnyAvailable(candidates);
  std::vector<NodeId> nodes;
  if (!asks_for_gpu) {
    nodes = NodesWhere(candidates, [&](const Candidate& c) {
      return c.available && choice.cluster.Total(c.node, kGpu) == 0;
    });
  }
  if (nodes.empty())
    nodes = NodesWhere(candidates, [&](const Candidate& c) { return c.available == available; });
  return {PickLowScore(choice, std::move(nodes)), available};
}

Candidate PickRoundRobin(const WorkChoice& choice, std::span<const Candidate> candidates) {
  NodeKeys& keys = choice.keys;
  FillRing(choice);
  const bool available = AnyAvailable(candidates);
  const std::vector<NodeId> nodes =
      NodesWhere(candidates, [&](const Candidate& c) { return c.available == available; });
  size_t& cursor = keys.cursors[choice.decider];
  while (true) {
    const NodeId node = RingAt(choice, cursor % keys.ring.size());
    cursor = (cursor + 1) % keys.ring.size();
    if (std::binary_search(nodes.begin(), nodes.end(), node)) return {node, available};
  }
}

Candidate PickAtRandom(const WorkChoice& choice, std::span<const Candidate> candidates, FilterId preferred) {
  const bool available = AnyAvailable(candidates);
  std::vector<NodeId> nodes = NodesWhere(candidates, [&](const Candidate& c) {
    return c.available == available && choice.cluster.topology().Admits(preferred, c.node);
  });
  if (nodes.empty())
    nodes = NodesWhere(candidates, [&](const Candidate& c) { return c.available == available; });
  return {ChooseAmong(choice.chooser, ChoiceKind::kRandomNode, choice.work, nodes), available};
}

Standing HybridStanding(const Cluster& cluster, Candidate candidate, uint64_t drawn_key, bool asks_for_gpu) {
  Standing standing = RoundRobinStanding(candidate, drawn_key);
  standing.score = HybridScore(cluster, candidate.node);
  if (candidate.available && !asks_for_gpu && cluster.Total(candidate.node, kGpu) == 0)
    standing.tier = Standing::Tier::kPreferred;
  return standing;
}

NodeId PickHybrid(const WorkChoice& choice, const NodeRanking& ranking) {
  const Standing* own = ranking.Find(choice.decider);
  if (own != nullptr && own->tier == ranking[0].tier && own->score <= ranking[0].score) return choice.decider;
  const size_t top = TopCount(choice.cluster, ranking.CountOfBestTier());
  return ranking[ChoosePosition(choice.chooser, ChoiceKind::kTopK, choice.work, top)].node;
}

Standing RoundRobinStanding(Candidate candidate, uint64_t drawn_key) {
  return {candidate.available ? Standing::Tier::kAvailable : Standing::Tier::kBusy, 0, drawn_key,
          candidate.node};
}

NodeId PickRoundRobin(const WorkChoice& choice, const NodeRanking& ranking) {
  NodeKeys& keys = choice.keys;
  FillRing(choice);
  const auto key_of = [&](NodeId node) { return keys.order.DrawnKey(*choice.chooser.order_seed(), node); };
  size_t& cursor = keys.cursors[choice.decider];
  const size_t passed =
      ranking.CountBelow({ranking[0].tier, 0, key_of(RingAt(choice, cursor % keys.ring.size()))});
  const Standing& next = ranking[passed % ranking.CountOfBestTier()];
  const auto after = std::partition_point(keys.ring.begin(), keys.ring.end(),
                                          [&](NodeId node) { return key_of(node) <= next.order; });
  cursor = (after - keys.ring.begin()) % keys.ring.size();
  return next.node;
}

Standing RandomStanding(const Cluster& cluster, Candidate candidate, FilterId preferred) {
  Standing standing = RoundRobinStanding(candidate, candidate.node);
  if (cluster.topology().Admits(preferred, candidate.node))
    standing.tier = candidate.available ? Standing::Tier::kPreferred : Standing::Tier::kBusyPreferred;
  return standing;
}

NodeId PickAtRandom(Chooser& chooser, ChoiceKind kind, WorkId work, const NodeRanking& ranking) {
  const size_t count = ranking.CountOfBestTier();
  const auto option = [&](size_t position) { return ranking[position].node; };
  return option(count == 1 ? 0 : chooser.Choose({kind, work, kNone, count, option}));
}

}  // namespace pgsim::sim
