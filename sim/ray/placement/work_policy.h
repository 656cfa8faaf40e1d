// Ray's choice of a node for a task or an actor.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/ray/cluster/chooser.h"
#include "sim/ray/cluster/cluster.h"
#include "sim/ray/cluster/order.h"

namespace pgsim::sim {

// A node that is feasible for a request.
struct Candidate {
  NodeId node = kNone;
  bool available = false;
};

// The order of node ids, which all nodes share, and where each one's round-robin stands in it.
struct NodeKeys {
  Order<NodeId> order{ChoiceKind::kNodeOrder};
  // The nodes that are up, of which the first `ring_sorted` are in order. Empty after a node comes or goes.
  std::vector<NodeId> ring;
  size_t ring_sorted = 0;
  std::map<NodeId, size_t> cursors;
};

class NodeRanking;
struct Standing;

struct WorkChoice {
  const Cluster& cluster;
  NodeKeys& keys;
  Chooser& chooser;
  WorkId work;
  NodeId decider;
};

// 0 while less than half of the busiest of CPU, memory and object store is used; else that share.
float HybridScore(const Cluster& cluster, NodeId node);

// Each of these takes at least one candidate, in ascending order of node.
Candidate PickHybrid(const WorkChoice& choice, std::span<const Candidate> candidates, bool asks_for_gpu);
Candidate PickRoundRobin(const WorkChoice& choice, std::span<const Candidate> candidates);
// At random among the best class: available before busy, then those that `preferred` admits.
Candidate PickAtRandom(const WorkChoice& choice, std::span<const Candidate> candidates, FilterId preferred);

// The same picks without a scan, for a chooser with an order seed. Each takes a ranking of at least one node,
// by the standings of its own policy.
Standing HybridStanding(const Cluster& cluster, Candidate candidate, uint64_t drawn_key, bool asks_for_gpu);
NodeId PickHybrid(const WorkChoice& choice, const NodeRanking& ranking);
Standing RoundRobinStanding(Candidate candidate, uint64_t drawn_key);
NodeId PickRoundRobin(const WorkChoice& choice, const NodeRanking& ranking);
Standing RandomStanding(const Cluster& cluster, Candidate candidate, FilterId preferred);
NodeId PickAtRandom(Chooser& chooser, ChoiceKind kind, WorkId work, const NodeRanking& ranking);

}  // namespace pgsim::sim
