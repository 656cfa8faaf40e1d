#include "sim/placement/bundle_policy.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

// Ray adds a score's terms in hash order, so scores this close may compare either way.
constexpr double kScoreTolerance = 1e-12;
constexpr double kNoScore = -1;

// One request against the nodes: a bundle, or under STRICT_PACK the sum of them.
struct Ask {
  Demand demand;
  absl::InlinedVector<FilterId, 1> filters;
};

Ask AskOf(const BundleShape& shape) { return {shape.demand, {shape.filter}}; }

// One attempt, with what it has tentatively taken.
class GreedyPass {
 public:
  GreedyPass(const Cluster& cluster, AttemptRequest request, Chooser& chooser)
      : cluster_(cluster),
        group_(*request.group),
        id_(request.id),
        chooser_(chooser),
        attempt_{.nodes = std::move(request.nodes)} {
    for (int32_t bundle = 0; bundle < group_.size(); ++bundle) {
      if (attempt_.nodes[bundle] == kNone) {
        unplaced_.push_back(bundle);
      } else if (group_.strategy == Strategy::kStrictSpread) {
        taken_[attempt_.nodes[bundle]];
      }
    }
    if (group_.strategy != Strategy::kStrictPack) SortBundles(group_, request.resource_ranks, unplaced_);
  }

  Attempt Run() && {
    if (group_.strategy == Strategy::kStrictPack) {
      attempt_.status = PlaceTogether();
    } else if (IsInfeasible()) {
      attempt_.status = AttemptStatus::kInfeasible;
    } else {
      const bool placed = group_.strategy == Strategy::kPack ? Pack() : Spread();
      attempt_.status = placed ? AttemptStatus::kPlaced : AttemptStatus::kFailed;
    }
    return std::move(attempt_);
  }

 private:
  bool IsFresh(NodeId node) const { return cluster_.IsUsable(node) && !taken_.contains(node); }

  bool Admits(const Ask& ask, NodeId node) const {
    return std::all_of(ask.filters.begin(), ask.filters.end(),
                       [&](FilterId filter) { return cluster_.topology().Admits(filter, node); });
  }

  bool HasFeasibleNode(const Ask& ask) const {
    for (NodeId node = 0; node < cluster_.node_count(); ++node) {
      if (IsFresh(node) && Admits(ask, node) && cluster_.IsFeasible(node, ask.demand, kAnyNode)) return true;
    }
    return false;
  }

  bool IsInfeasible() {
    std::vector<bool> checked(group_.shapes.size());
    for (const int32_t bundle : unplaced_) {
      if (checked[group_.shape_of[bundle]]) continue;
      checked[group_.shape_of[bundle]] = true;
      if (!HasFeasibleNode(AskOf(group_.bundle(bundle)))) {
        attempt_.stuck_bundle = bundle;
        return true;
      }
    }
    if (group_.strategy != Strategy::kStrictSpread) return false;
    size_t candidates = 0;
    for (NodeId node = 0; node < cluster_.node_count(); ++node) candidates += IsFresh(node) ? 1 : 0;
    return unplaced_.size() > candidates;
  }

  // The share of each named resource that would stay free: the emptiest node scores highest.
  double Score(const Ask& ask, NodeId node, const Demand& taken) const {
    if (!Admits(ask, node)) return kNoScore;
    double score = 0;
    for (const Need& need : ask.demand) {
      const Amount free = cluster_.Free(node, need.resource) - AmountIn(taken, need.resource);
      if (free < need.amount) return kNoScore;
      score += ToDouble(free - need.amount) / ToDouble(free);
    }
    return score;
  }

  NodeId BreakTie(std::vector<std::pair<NodeId, double>>& scored) {
    double best = kNoScore;
    for (const auto& [node, score] : scored) best = std::max(best, score);
    if (best == kNoScore) return kNone;
    std::erase_if(scored, [&](const auto& entry) { return entry.second < best - kScoreTolerance; });
    if (scored.size() == 1) return scored[0].first;
    attempt_.met_tie = true;
    const auto option = [&](size_t position) { return scored[position].first; };
    return option(
        chooser_.Choose({ChoiceKind::kBundleTie, id_, kNone, scored.size(), option, attempt_.nodes}));
  }

  NodeId BestFresh(const Ask& ask) {
    std::vector<std::pair<NodeId, double>> scored;
    for (NodeId node = 0; node < cluster_.node_count(); ++node) {
      if (IsFresh(node)) scored.emplace_back(node, Score(ask, node, {}));
    }
    return BreakTie(scored);
  }

  NodeId BestUsed(const Ask& ask) {
    std::vector<std::pair<NodeId, double>> scored;
    scored.reserve(taken_.size());
    for (const auto& [node, taken] : taken_) scored.emplace_back(node, Score(ask, node, taken));
    return BreakTie(scored);
  }

  void Put(int32_t bundle, NodeId node) {
    attempt_.nodes[bundle] = node;
    for (const Need& need : group_.bundle(bundle).demand) AddTo(taken_[node], need);
  }

  bool Stuck(int32_t bundle) {
    attempt_.stuck_bundle = bundle;
    return false;
  }

  bool Pack() {
    while (!unplaced_.empty()) {
      const NodeId node = BestFresh(AskOf(group_.bundle(unplaced_.front())));
      if (node == kNone) return Stuck(unplaced_.front());
      std::erase_if(unplaced_, [&](int32_t bundle) {
        if (Score(AskOf(group_.bundle(bundle)), node, taken_[node]) == kNoScore) return false;
        Put(bundle, node);
        return true;
      });
    }
    return true;
  }

  bool Spread() {
    for (const int32_t bundle : unplaced_) {
      const Ask ask = AskOf(group_.bundle(bundle));
      NodeId node = BestFresh(ask);
      if (node == kNone && group_.strategy == Strategy::kSpread) node = BestUsed(ask);
      if (node == kNone) return Stuck(bundle);
      Put(bundle, node);
    }
    return true;
  }

  AttemptStatus PlaceTogether() {
    Ask sum;
    for (const int32_t bundle : unplaced_) {
      for (const Need& need : group_.bundle(bundle).demand) AddTo(sum.demand, need);
    }
    for (const BundleShape& shape : group_.shapes) sum.filters.push_back(shape.filter);
    if (!HasFeasibleNode(sum)) return AttemptStatus::kInfeasible;
    NodeId node = group_.soft_target;
    if (node == kNone || !IsFresh(node) || Score(sum, node, {}) == kNoScore) node = BestFresh(sum);
    if (node == kNone) return AttemptStatus::kFailed;
    for (const int32_t bundle : unplaced_) attempt_.nodes[bundle] = node;
    return AttemptStatus::kPlaced;
  }

  const Cluster& cluster_;
  const GroupRequest& group_;
  GroupId id_;
  Chooser& chooser_;
  Attempt attempt_;
  std::vector<int32_t> unplaced_;
  // The nodes used by this attempt, or ruled out by a surviving bundle.
  std::map<NodeId, Demand> taken_;
};

}  // namespace

Attempt AttemptPlacement(const Cluster& cluster, AttemptRequest request, Chooser& chooser) {
  return GreedyPass(cluster, std::move(request), chooser).Run();
}

}  // namespace pgsim::sim
