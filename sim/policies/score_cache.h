#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sim/policies/scorer.h"

namespace pgsim::sim {

// One shape's score on each node, with the best of each block of nodes.
struct ScoreColumn {
  static constexpr size_t kBlockSize = 32;

  struct Best {
    double score = kNoRoom;
    size_t count = 0;
  };

  std::vector<double> scores;
  std::vector<Best> blocks;
  size_t changes_seen = 0;
};

// The nodes that share the best score, in ascending order. Valid until the cache is used again.
class BestNodes {
 public:
  explicit BestNodes(const ScoreColumn& column);

  size_t size() const { return best_.count; }
  NodeId operator[](size_t position) const;

 private:
  const ScoreColumn& column_;
  ScoreColumn::Best best_;
};

// Keeps each score until its node changes. It serves one policy on one cluster.
class ScoreCache {
 public:
  // Call it for every change of a node's state, free amounts or GPU classes.
  void NoteChange(NodeId node);

  BestNodes Find(const Scorer& scorer, const Situation& situation, const BundleShape& shape);

 private:
  struct KnownNode {
    NodeSketch sketch;
    double loss;
  };

  double ScoreOf(const Scorer& scorer, const Situation& situation, const BundleShape& shape, NodeId node);
  void Start(const Scorer& scorer, const Situation& situation, const BundleShape& shape, ScoreColumn& column);

  std::map<std::pair<Demand, FilterId>, ScoreColumn> columns_;
  std::vector<std::optional<KnownNode>> nodes_;
  // Nodes in the order of their changes. Only a node's last change is kept; kNone stands for the others.
  std::vector<NodeId> changes_;
  std::vector<size_t> last_change_;
};

}  // namespace pgsim::sim
