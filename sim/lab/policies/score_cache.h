#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/lab/policies/scorer.h"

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
  void MeetNodes(const Situation& situation);
  void Compact();

  struct ShapeHash {
    size_t operator()(const BundleShape& shape) const;
  };
  struct Change {
    NodeId node;  // kNone once the node has changed again.
    size_t number;
  };

  absl::flat_hash_map<BundleShape, ScoreColumn, ShapeHash> columns_;
  std::vector<std::optional<KnownNode>> nodes_;
  std::vector<NodeId> first_alike_;  // As they were at the first question.
  std::vector<Change> changes_;
  size_t change_count_ = 0;
  size_t outdated_changes_ = 0;
  std::vector<size_t> last_change_;  // For each node, a position in `changes_`.
};

}  // namespace pgsim::sim
