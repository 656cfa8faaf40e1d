#pragma once

#include <vector>

#include "sim/ray/cluster/ids.h"
#include "sim/ray/placement/node_query.h"
#include "sim/ray/placement/ranked_set.h"

namespace pgsim::sim {

// Collects the nodes with the best score, and lists them in ascending order. They are offered either one at a
// time, in that order, or in whole sets.
class TiedNodes {
 public:
  void Clear();
  // A score below this can no longer tie.
  double floor() const { return best_ - kScoreTolerance; }

  void Offer(NodeId node, double score) {
    if (Considers(score)) offers_.push_back({score, node, nullptr});
  }
  // The set must stay as it is while the result is read.
  void Offer(const RankedSet<NodeId>& nodes, double score) {
    if (Considers(score)) offers_.push_back({score, kNone, &nodes});
  }
  // Call it after the last offer. Returns how many nodes tie.
  size_t Close();

  // Whether it is one set that still has a node. If nodes have only left since, it is then still the result.
  bool IsOneSet() const {
    return offers_.size() == 1 && offers_[0].set != nullptr && !offers_[0].set->empty();
  }

  NodeId operator[](size_t position) const;

 private:
  struct Entry {
    double score;
    NodeId node;
    const RankedSet<NodeId>* set;
  };

  bool Considers(double score) {
    if (score == kNoScore || score < floor()) return false;
    if (score - kScoreTolerance > best_) offers_.clear();
    best_ = std::max(best_, score);
    return true;
  }

  double best_ = kNoScore;
  absl::InlinedVector<Entry, 8> offers_;
  // The result, where it is a few nodes from several sets.
  std::vector<NodeId> merged_;
};

}  // namespace pgsim::sim
