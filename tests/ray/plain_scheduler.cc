#include "tests/ray/plain_scheduler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim {
namespace {

struct PlainNode {
  absl::flat_hash_map<ResourceId, Amount> total;
  absl::flat_hash_map<ResourceId, Amount> free;
  Labels labels;
};

using PlainCandidates = absl::flat_hash_map<NodeId, const PlainNode*>;

struct PlainRequest {
  Demand demand;
  Selector selector;
};

bool Suffices(const absl::flat_hash_map<ResourceId, Amount>& amounts, const PlainNode& node,
              const PlainRequest& request) {
  for (const LabelConstraint& constraint : request.selector) {
    if (!constraint.Matches(node.labels)) return false;
  }
  return std::all_of(request.demand.begin(), request.demand.end(), [&](const Need& need) {
    const auto amount = amounts.find(need.resource);
    return amount != amounts.end() && amount->second >= need.amount;
  });
}

bool IsAvailableOn(const PlainNode& node, const PlainRequest& request) {
  return Suffices(node.free, node, request);
}

bool IsFeasibleOnAny(const PlainCandidates& candidates, const PlainRequest& request) {
  return std::any_of(candidates.begin(), candidates.end(), [&](const auto& entry) {
    return Suffices(entry.second->total, *entry.second, request);
  });
}

}  // namespace

struct PlainScheduler::Nodes {
  absl::flat_hash_map<NodeId, PlainNode> by_id;
};

class PlainScheduler::Pass {
 public:
  Pass(PlainScheduler& scheduler, const AttemptRequest& request, Chooser& chooser)
      : scheduler_(scheduler), group_(*request.group), id_(request.id), chooser_(chooser) {
    attempt_.nodes = request.nodes;
    fresh_.reserve(scheduler.nodes_->by_id.size());
    for (const auto& [id, node] : scheduler.nodes_->by_id) fresh_.emplace(id, &node);
    for (int32_t bundle = 0; bundle < group_.size(); ++bundle) {
      if (request.nodes[bundle] == kNone) unplaced_.push_back(bundle);
      if (group_.strategy == Strategy::kStrictSpread) fresh_.erase(request.nodes[bundle]);
    }
    if (group_.strategy != Strategy::kStrictPack) SortBundles(group_, request.resource_ranks, unplaced_);
  }

  Attempt Run() && {
    attempt_.status = group_.strategy == Strategy::kStrictPack ? StrictPack()
                      : IsInfeasible()                         ? AttemptStatus::kInfeasible
                      : group_.strategy == Strategy::kPack     ? Pack()
                                                               : Spread();
    for (const int32_t bundle : deducted_)
      scheduler_.Give(attempt_.nodes[bundle], group_.bundle(bundle).demand);
    return std::move(attempt_);
  }

 private:
  PlainRequest RequestOf(int32_t bundle) const {
    return {group_.bundle(bundle).demand,
            scheduler_.topology_.filters[group_.bundle(bundle).filter].selector};
  }

  bool IsInfeasible() {
    for (const int32_t bundle : unplaced_) {
      if (IsFeasibleOnAny(fresh_, RequestOf(bundle))) continue;
      attempt_.stuck_bundle = bundle;
      return true;
    }
    return group_.strategy == Strategy::kStrictSpread && unplaced_.size() > fresh_.size();
  }

  NodeId Best(const PlainRequest& request, const PlainCandidates& candidates) {
    constexpr double kTolerance = 1e-12;
    double best = 0;
    std::vector<std::pair<NodeId, double>> tied;
    for (const auto& [id, node] : candidates) {
      if (!IsAvailableOn(*node, request)) continue;
      double score = 0;
      for (const Need& need : request.demand) {
        const Amount free = node->free.at(need.resource);
        score += ToDouble(free - need.amount) / ToDouble(free);
      }
      best = std::max(best, score);
      if (score >= best - kTolerance) tied.emplace_back(id, score);
    }
    std::erase_if(tied, [&](const auto& entry) { return entry.second < best - kTolerance; });
    if (tied.size() <= 1) return tied.empty() ? kNone : tied[0].first;
    attempt_.met_tie = true;
    const auto option = [&](size_t position) {
      std::nth_element(tied.begin(), tied.begin() + static_cast<ptrdiff_t>(position), tied.end());
      return tied[position].first;
    };
    return option(chooser_.Choose({ChoiceKind::kBundleTie, id_, kNone, tied.size(), option, attempt_.nodes}));
  }

  void Put(int32_t bundle, NodeId node) {
    attempt_.nodes[bundle] = node;
    scheduler_.Take(node, group_.bundle(bundle).demand);
    deducted_.push_back(bundle);
  }

  AttemptStatus FailAt(int32_t bundle) {
    attempt_.stuck_bundle = bundle;
    return AttemptStatus::kFailed;
  }

  AttemptStatus Pack() {
    while (!unplaced_.empty()) {
      const NodeId node = Best(RequestOf(unplaced_.front()), fresh_);
      if (node == kNone) return FailAt(unplaced_.front());
      std::vector<int32_t> skipped;
      for (const int32_t bundle : unplaced_)
        IsAvailableOn(*fresh_.at(node), RequestOf(bundle)) ? Put(bundle, node) : skipped.push_back(bundle);
      unplaced_ = std::move(skipped);
      fresh_.erase(node);
    }
    return AttemptStatus::kPlaced;
  }

  AttemptStatus Spread() {
    PlainCandidates used;
    for (const int32_t bundle : unplaced_) {
      NodeId node = Best(RequestOf(bundle), fresh_);
      if (node != kNone) used.insert(fresh_.extract(node));
      if (node == kNone && group_.strategy == Strategy::kSpread) node = Best(RequestOf(bundle), used);
      if (node == kNone) return FailAt(bundle);
      Put(bundle, node);
    }
    return AttemptStatus::kPlaced;
  }

  AttemptStatus StrictPack() {
    PlainRequest sum;
    for (const int32_t bundle : unplaced_) {
      for (const Need& need : group_.bundle(bundle).demand) AddTo(sum.demand, need);
    }
    for (const BundleShape& shape : group_.shapes) {
      const Selector& selector = scheduler_.topology_.filters[shape.filter].selector;
      sum.selector.insert(sum.selector.end(), selector.begin(), selector.end());
    }
    if (!IsFeasibleOnAny(fresh_, sum)) return AttemptStatus::kInfeasible;
    NodeId node = group_.soft_target;
    if (!fresh_.contains(node) || !IsAvailableOn(*fresh_.at(node), sum)) node = Best(sum, fresh_);
    if (node == kNone) return AttemptStatus::kFailed;
    for (const int32_t bundle : unplaced_) attempt_.nodes[bundle] = node;
    return AttemptStatus::kPlaced;
  }

  PlainScheduler& scheduler_;
  const GroupRequest& group_;
  GroupId id_;
  Chooser& chooser_;
  Attempt attempt_;
  PlainCandidates fresh_;
  std::vector<int32_t> unplaced_;
  std::vector<int32_t> deducted_;
};

PlainScheduler::PlainScheduler(const Cluster& cluster)
    : topology_(cluster.topology()), nodes_(std::make_unique<Nodes>()) {
  for (NodeId id{0}; id < cluster.node_count(); ++id) {
    if (!cluster.IsUsable(id)) continue;
    PlainNode& node = nodes_->by_id[id];
    node.labels = topology_.TypeOf(id).labels();
    for (const Need& total : topology_.TypeOf(id).totals()) {
      node.total[total.resource] = total.amount;
      node.free[total.resource] = cluster.Free(id, total.resource);
    }
  }
}

PlainScheduler::~PlainScheduler() = default;

Attempt PlainScheduler::Place(const AttemptRequest& request, Chooser& chooser) {
  return Pass(*this, request, chooser).Run();
}

void PlainScheduler::Take(NodeId node, const Demand& demand) {
  PlainNode& plain = nodes_->by_id.at(node);
  for (const Need& need : demand) plain.free.at(need.resource) -= need.amount;
}

void PlainScheduler::Give(NodeId node, const Demand& demand) {
  PlainNode& plain = nodes_->by_id.at(node);
  for (const Need& need : demand) plain.free.at(need.resource) += need.amount;
}

}  // namespace pgsim::sim
