#include "sim/lab/policies/scoring_policy.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/lab/policies/score_cache.h"
#include "sim/ray/cluster/order.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

// What a node offers to a list of bundles. More is better.
struct Bid {
  size_t bundles = 0;
  double score = 0;

  friend auto operator<=>(const Bid&, const Bid&) = default;
};

enum class Among : uint8_t { kFreshNodes, kUsedNodes };

// One attempt, with what it has tentatively taken.
class ScoringPass {
 public:
  ScoringPass(const Scorer& scorer, const Situation& situation, AttemptRequest request, Chooser& chooser)
      : scorer_(scorer),
        situation_(situation),
        cluster_(situation.cluster),
        group_(*request.group),
        id_(request.id),
        chooser_(chooser),
        attempt_{.nodes = std::move(request.nodes)},
        shares_(group_.size()) {
    for (int32_t bundle = 0; bundle < group_.size(); ++bundle) {
      if (attempt_.nodes[bundle] == kNone) {
        unplaced_.push_back(bundle);
      } else if (group_.strategy == Strategy::kStrictSpread) {
        Use(attempt_.nodes[bundle]);
      }
    }
    if (unplaced_.size() > 1) SortBundles(group_, request.resource_ranks, unplaced_);
  }

  Placement Run() && {
    const bool packs = group_.strategy == Strategy::kPack || group_.strategy == Strategy::kStrictPack;
    if (packs ? Pack() : Spread()) {
      attempt_.status = AttemptStatus::kPlaced;
      return {std::move(attempt_), std::move(shares_)};
    }
    return {std::move(attempt_)};
  }

 private:
  NodeSketch& Use(NodeId node) { return used_.try_emplace(node, situation_, node).first->second; }

  // Whether ties follow one ranking of the nodes, as they do in Kubernetes. Packing policies need that: with
  // fresh draws they open one idle node after another. A search tries every tied node, and so every ranking.
  bool FollowsRanking() const { return chooser_.order_seed() && !scorer_.traits().draws_lots; }

  NodeId BreakTie(size_t count, absl::FunctionRef<NodeId(size_t)> option) {
    if (count <= 1) return count == 0 ? kNone : option(0);
    attempt_.met_tie = true;
    if (!FollowsRanking())
      return option(chooser_.Choose({ChoiceKind::kBundleTie, id_, kNone, count, option, attempt_.nodes}));
    std::vector<NodeId> tied(count);
    for (size_t position = 0; position < count; ++position) tied[position] = option(position);
    return Order<NodeId>(ChoiceKind::kNodeOrder).Nth(tied, 0, chooser_);
  }

  // A lone bundle may take any of the best GPUs. In company it takes the tightest of them, so that those
  // after it find what was counted on.
  int32_t PickGpu(const NodeSketch& node, const GpuList& best, bool is_alone) {
    if (best.empty()) return kNone;
    const auto is_tighter = [&](int32_t a, int32_t b) { return node.gpus()[a] < node.gpus()[b]; };
    const auto [tightest, loosest] = std::minmax_element(best.begin(), best.end(), is_tighter);
    if (!is_alone || !is_tighter(*tightest, *loosest)) return *tightest;
    attempt_.met_tie = true;
    return best[FollowsRanking() ? 0 : ChoosePosition(chooser_, ChoiceKind::kBundleDevice, id_, best.size())];
  }

  // Puts on the sketch as many of the bundles as fit, the first among them. With a `node`, it is for real.
  Bid Fill(NodeSketch& sketch, std::span<const int32_t> bundles, NodeId node = kNone) {
    Bid offer;
    int32_t refused_shape = kNone;
    for (const int32_t bundle : bundles) {
      if (group_.shape_of[bundle] == refused_shape) continue;
      const auto& [demand, filter] = group_.bundle(bundle);
      if (!cluster_.topology().AdmitsType(filter, sketch.type()) || !sketch.Fits(demand)) {
        if (offer.bundles == 0) break;
        refused_shape = group_.shape_of[bundle];
        continue;
      }
      GpuList best;
      offer.score += BestScore(scorer_, sketch, scorer_.Loss(sketch), demand, &best);
      ++offer.bundles;
      const bool is_real = node != kNone;
      sketch.Take(demand, PickGpu(sketch, best, is_real && bundles.size() == 1),
                  is_real ? &shares_[bundle] : nullptr);
      if (is_real) attempt_.nodes[bundle] = node;
    }
    return offer;
  }

  // kNone if no node takes at least `least` of the bundles.
  NodeId BestNode(std::span<const int32_t> bundles, Among among, size_t least = 1) {
    const BundleShape& first = group_.bundle(bundles.front());
    if (situation_.cache != nullptr && group_.size() == 1) {
      if (among == Among::kUsedNodes) return kNone;
      const BestNodes best = situation_.cache->Find(scorer_, situation_, first);
      return BreakTie(best.size(), [&](size_t position) { return best[position]; });
    }
    Bid best{least, kNoRoom};
    std::vector<NodeId> tied;
    absl::flat_hash_map<NodeSketch, Bid> known;
    const auto consider = [&](NodeId node, NodeSketch sketch) {
      const auto [entry, is_new] = known.try_emplace(sketch);
      if (is_new) entry->second = Fill(sketch, bundles);
      if (entry->second > best) tied.clear();
      if (entry->second >= best) tied.push_back(node);
      best = std::max(best, entry->second);
    };
    if (among == Among::kUsedNodes) {
      for (const auto& [node, sketch] : used_) consider(node, sketch);
    } else {
      for (NodeId node{0}; node < cluster_.node_count(); ++node) {
        if (cluster_.IsUsable(node) && cluster_.IsAvailable(node, first.demand, first.filter) &&
            !used_.contains(node)) {
          consider(node, NodeSketch(situation_, node));
        }
      }
    }
    return BreakTie(tied.size(), [&](size_t position) { return tied[position]; });
  }

  bool Pack() {
    const bool is_strict = group_.strategy == Strategy::kStrictPack;
    if (is_strict && TakeSoftTarget()) return true;
    while (!unplaced_.empty()) {
      const NodeId node = BestNode(unplaced_, Among::kFreshNodes, is_strict ? unplaced_.size() : 1);
      if (node == kNone) {
        if (!is_strict) attempt_.stuck_bundle = unplaced_.front();
        return false;
      }
      Fill(Use(node), unplaced_, node);
      std::erase_if(unplaced_, [&](int32_t bundle) { return attempt_.nodes[bundle] != kNone; });
    }
    return true;
  }

  bool TakeSoftTarget() {
    const NodeId node = group_.soft_target;
    if (node == kNone || !cluster_.IsUsable(node)) return false;
    NodeSketch trial(situation_, node);
    if (Fill(trial, unplaced_).bundles < unplaced_.size()) return false;
    Fill(Use(node), unplaced_, node);
    return true;
  }

  bool Spread() {
    for (const int32_t& bundle : unplaced_) {
      const std::span<const int32_t> alone(&bundle, 1);
      NodeId node = BestNode(alone, Among::kFreshNodes);
      if (node == kNone && group_.strategy == Strategy::kSpread) node = BestNode(alone, Among::kUsedNodes);
      if (node == kNone) {
        attempt_.stuck_bundle = bundle;
        return false;
      }
      Fill(Use(node), alone, node);
    }
    return true;
  }

  const Scorer& scorer_;
  const Situation& situation_;
  const Cluster& cluster_;
  const GroupRequest& group_;
  GroupId id_;
  Chooser& chooser_;
  Attempt attempt_;
  std::vector<Shares> shares_;
  std::vector<int32_t> unplaced_;
  // The nodes used by this attempt, or ruled out by a surviving bundle.
  std::map<NodeId, NodeSketch> used_;
};

struct PolicyScores final : NodeIndex {
  ScoreCache cache;
};

ScoreCache* ScoreCacheOf(const Cluster& cluster) {
  if (!cluster.indexes().IsLongScan(cluster.node_count())) return nullptr;
  PolicyScores& scores = cluster.indexes().Require({static_cast<int64_t>(IndexKind::kPolicyScores)},
                                                   [] { return std::make_unique<PolicyScores>(); });
  scores.CatchUp([&](NodeId node) { scores.cache.NoteChange(node); });
  return &scores.cache;
}

class ScoringPolicy final : public Policy {
 public:
  explicit ScoringPolicy(std::unique_ptr<Scorer> scorer) : scorer_(std::move(scorer)) {}

  Placement Place(const Situation& situation, AttemptRequest request, Chooser& chooser) const override {
    const Situation seen{situation.cluster,
                         reads_gpu_classes() ? situation.gpu_classes : std::span<const GpuClasses>(),
                         situation.keeps_scores ? ScoreCacheOf(situation.cluster) : situation.cache};
    Placement placement = ScoringPass(*scorer_, seen, request, chooser).Run();
    if (placement.attempt.status == AttemptStatus::kPlaced) return placement;
    // Which groups the totals rule out is a rule of Ray's queue, whatever places the bundles.
    if (auto ruled_out = RuleOutByTotals(situation.cluster, std::move(request)))
      placement.attempt = *std::move(ruled_out);
    return placement;
  }

  bool reads_gpu_classes() const override { return scorer_->traits().reads_gpu_classes; }
  bool draws_lots() const override { return scorer_->traits().draws_lots; }

 private:
  std::unique_ptr<Scorer> scorer_;
};

}  // namespace

std::shared_ptr<const Policy> MakeScoringPolicy(std::unique_ptr<Scorer> scorer) {
  return std::make_shared<const ScoringPolicy>(std::move(scorer));
}

}  // namespace pgsim::sim
