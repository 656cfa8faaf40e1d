#include "sim/ray/placement/bundle_policy.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "sim/ray/placement/bundle_order.h"
#include "sim/ray/placement/free_tree.h"
#include "sim/ray/placement/node_query.h"
#include "sim/ray/placement/tied_nodes.h"

namespace pgsim::sim {
namespace {

// Neighbours of one shape, in the order in which bundles are taken.
using BundleRun = std::span<const int32_t>;

// Shorter runs do not repay building a tree of the nodes already used.
constexpr size_t kShortestIndexedRun = 16;

// One attempt, with what it has tentatively taken.
class GreedyPass {
 public:
  GreedyPass(const Cluster& cluster, AttemptRequest request, Chooser& chooser)
      : cluster_(cluster),
        group_(*request.group),
        id_(request.id),
        chooser_(chooser),
        token_(cluster.indexes().NewToken()),
        attempt_{.nodes = std::move(request.nodes)} {
    for (int32_t bundle = 0; bundle < group_.size(); ++bundle) {
      if (attempt_.nodes[bundle] == kNone) {
        unplaced_.push_back(bundle);
      } else if (group_.strategy == Strategy::kStrictSpread) {
        used_.push_back(attempt_.nodes[bundle]);
      }
    }
    if (group_.strategy == Strategy::kStrictPack) return;
    const std::span<int32_t> order(unplaced_.data(), unplaced_.size());
    SortBundles(group_, request.resource_ranks, order);
    for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
      while (end < order.size() && group_.shape_of[order[end]] == group_.shape_of[order[begin]]) ++end;
      runs_.push_back(order.subspan(begin, end - begin));
    }
  }

  bool IsInfeasible() {
    if (group_.strategy == Strategy::kStrictPack)
      return !HasFeasibleNode(SumOfBundles(group_, attempt_.nodes));
    for (const BundleRun run : runs_) {
      if (HasFeasibleNode(QueryOf(group_.bundle(run.front())))) continue;
      attempt_.stuck_bundle = run.front();
      return true;
    }
    if (group_.strategy != Strategy::kStrictSpread) return false;
    const auto ruled_out =
        std::count_if(used_.begin(), used_.end(), [&](NodeId node) { return cluster_.IsUsable(node); });
    return std::ssize(unplaced_) > cluster_.usable_count() - ruled_out;
  }

  bool Place() {
    if (group_.strategy == Strategy::kStrictPack) return PlaceTogether();
    if (group_.strategy == Strategy::kPack) return Pack();
    return std::all_of(runs_.begin(), runs_.end(), [&](BundleRun run) { return Spread(run); });
  }

  Attempt Finish(AttemptStatus status) && {
    attempt_.status = status;
    return std::move(attempt_);
  }

 private:
  bool HasFeasibleNode(const NodeQuery& query) const {
    const Topology& topology = cluster_.topology();
    for (TypeId type{0}; type < std::ssize(topology.types); ++type) {
      if (cluster_.usable_count(type) == 0 || !query.Admits(topology, type) ||
          !topology.types[type].Covers(query.demand))
        continue;
      const auto ruled_out = std::count_if(used_.begin(), used_.end(), [&](NodeId node) {
        return topology.nodes[node].type == type && cluster_.IsUsable(node);
      });
      if (cluster_.usable_count(type) > ruled_out) return true;
    }
    return false;
  }

  NodeId BreakTie() {
    const size_t count = tied_.Close();
    if (count <= 1) return count == 0 ? kNone : tied_[0];
    attempt_.met_tie = true;
    const auto option = [&](size_t position) { return tied_[position]; };
    return option(chooser_.Choose({ChoiceKind::kBundleTie, id_, kNone, count, option, attempt_.nodes}));
  }

  // `is_repeat` says that the last question was the same.
  NodeId BestFresh(const NodeQuery& query, bool is_repeat = false) {
    const FreeTree* tree = FreeTreeFor(cluster_, query, {used_.data(), used_.size()}, token_);
    if (tree != nullptr && is_repeat && tied_.IsOneSet()) return BreakTie();
    tied_.Clear();
    if (tree != nullptr) {
      tree->OfferBest(query.demand, tied_);
      return BreakTie();
    }
    is_used_.resize(cluster_.node_count());
    for (; marked_ < used_.size(); ++marked_) is_used_[used_[marked_]] = true;
    for (NodeId node{0}; node < cluster_.node_count(); ++node) {
      if (!is_used_[node]) tied_.Offer(node, ScoreOf(cluster_, query, node));
    }
    return BreakTie();
  }

  bool Stuck(int32_t bundle) {
    attempt_.stuck_bundle = bundle;
    return false;
  }

  // Puts as many of the run on the node as fit beside what is `taken`, and returns the others.
  BundleRun Fill(NodeId node, BundleRun run, Demand& taken) {
    const BundleShape& shape = group_.bundle(run.front());
    auto count = cluster_.topology().Admits(shape.filter, node) ? std::ssize(run) : 0;
    for (const Need& need : shape.demand) {
      const Amount free = cluster_.Free(node, need.resource) - AmountIn(taken, need.resource);
      count = std::clamp<int64_t>(free / need.amount, 0, count);
    }
    for (const Need& need : shape.demand) AddTo(taken, {need.resource, need.amount * count});
    for (const int32_t bundle : run.first(count)) attempt_.nodes[bundle] = node;
    return run.subspan(count);
  }

  bool Pack() {
    for (int32_t last_shape = kNone; !runs_.empty();) {
      const int32_t first = runs_.front().front();
      const int32_t shape = group_.shape_of[first];
      const NodeId node = BestFresh(QueryOf(group_.bundle(first)), std::exchange(last_shape, shape) == shape);
      if (node == kNone) return Stuck(first);
      used_.push_back(node);
      Demand taken;
      for (BundleRun& run : runs_) run = Fill(node, run, taken);
      runs_.erase(std::remove_if(runs_.begin(), runs_.end(), [](BundleRun run) { return run.empty(); }),
                  runs_.end());
    }
    return true;
  }

  bool Spread(BundleRun run) {
    const NodeQuery query = QueryOf(group_.bundle(run.front()));
    for (bool is_repeat = false; !run.empty(); run = run.subspan(1), is_repeat = true) {
      const NodeId node = BestFresh(query, is_repeat);
      if (node == kNone) break;
      used_.push_back(attempt_.nodes[run.front()] = node);
    }
    if (run.empty()) return true;
    return group_.strategy == Strategy::kSpread ? Overflow(query, run) : Stuck(run.front());
  }

  // Adds to `taken_` the bundles that come before `next`.
  void BookUpTo(const int32_t* next) {
    for (; &unplaced_[booked_] != next; ++booked_) {
      Demand& taken = taken_[attempt_.nodes[unplaced_[booked_]]];
      for (const Need& need : group_.bundle(unplaced_[booked_]).demand) AddTo(taken, need);
    }
  }

  // No unused node has room for the rest of the run, so it goes to those already used.
  bool Overflow(const NodeQuery& query, BundleRun run) {
    BookUpTo(run.data());
    std::optional<FreeTree> tree;
    if (cluster_.indexes().IsLongScan(std::ssize(taken_)) &&
        query.demand.size() <= FreeTree::kMostResources && run.size() >= kShortestIndexedRun) {
      tree.emplace(cluster_.topology(), query);
      for (const auto& [node, taken] : taken_) tree->Update(cluster_, node, taken);
    }
    NodeId last = kNone;
    for (const int32_t& bundle : run) {
      BookUpTo(&bundle);
      tied_.Clear();
      if (tree) {
        if (last != kNone) tree->Update(cluster_, last, taken_[last]);
        tree->OfferBest(query.demand, tied_);
      } else {
        for (const auto& [node, taken] : taken_) tied_.Offer(node, ScoreOf(cluster_, query, node, taken));
      }
      last = BreakTie();
      if (last == kNone) return Stuck(bundle);
      attempt_.nodes[bundle] = last;
    }
    return true;
  }

  bool PlaceTogether() {
    const NodeQuery sum = SumOfBundles(group_, attempt_.nodes);
    NodeId node = group_.soft_target;
    if (node == kNone || ScoreOf(cluster_, sum, node) == kNoScore) node = BestFresh(sum);
    for (const int32_t bundle : unplaced_) attempt_.nodes[bundle] = node;
    return node != kNone;
  }

  const Cluster& cluster_;
  const GroupRequest& group_;
  GroupId id_;
  Chooser& chooser_;
  int64_t token_;
  Attempt attempt_;
  absl::InlinedVector<int32_t, 64> unplaced_;
  absl::InlinedVector<BundleRun, 4> runs_;
  TiedNodes tied_;
  // The nodes used by this attempt, or ruled out by a surviving bundle. A scan marks the first `marked_`.
  absl::InlinedVector<NodeId, 64> used_;
  absl::InlinedVector<bool, 64> is_used_;
  size_t marked_ = 0;
  // What the first `booked_` bundles take. Only SPREAD's overflow needs it.
  std::map<NodeId, Demand> taken_;
  size_t booked_ = 0;
};

}  // namespace

Attempt AttemptPlacement(const Cluster& cluster, AttemptRequest request, Chooser& chooser) {
  GreedyPass pass(cluster, std::move(request), chooser);
  const AttemptStatus status = pass.IsInfeasible() ? AttemptStatus::kInfeasible
                               : pass.Place()      ? AttemptStatus::kPlaced
                                                   : AttemptStatus::kFailed;
  return std::move(pass).Finish(status);
}

std::optional<Attempt> RuleOutByTotals(const Cluster& cluster, AttemptRequest request) {
  FirstChooser unasked;
  GreedyPass pass(cluster, std::move(request), unasked);
  if (!pass.IsInfeasible()) return std::nullopt;
  return std::move(pass).Finish(AttemptStatus::kInfeasible);
}

}  // namespace pgsim::sim
