#include "sim/ray/autoscaler/planner.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "sim/ray/autoscaler/node_packing.h"
#include "sim/ray/cluster/implicit_resources.h"

namespace pgsim::sim {
namespace {

using packing::Backlog;
using packing::PlannedNode;
using packing::RequestBatch;
using packing::Trial;

// Numbers every resource name of a problem, in alphabetical order.
class NameRanks {
 public:
  explicit NameRanks(const ScalingProblem& problem) {
    for (const ScalableType& type : problem.types) Add(type.resources);
    for (const KnownNode& node : problem.nodes) Add(node.total);
    for (const ShapeRequest& shape : problem.work) Add(shape.resources);
    for (const GangRequest& group : problem.groups) {
      for (const ShapeRequest& bundle : group.bundles) Add(bundle.resources);
    }
    int next = 0;
    for (auto& [name, rank] : ranks_) rank = next++;
  }

  RequestBatch BatchOf(const ShapeRequest& shape) const {
    RequestBatch batch{.amounts = {}, .selectors = &shape.selectors, .left = shape.count};
    for (const auto& [name, amount] : shape.resources) {
      if (amount > 0) batch.amounts.emplace_back(ranks_.at(name), amount);
    }
    return batch;
  }

  PlannedNode BinOf(const Quantities& total, const Quantities& free, const Labels& labels) const {
    PlannedNode bin{.stocks = {}, .labels = &labels};
    for (const auto& [name, amount] : total) {
      if (amount <= 0) continue;
      const auto left = free.find(name);
      bin.stocks.push_back({.resource = ranks_.at(name),
                            .total = amount,
                            .free = left == free.end() ? 0 : left->second,
                            .is_gpu = name == "GPU",
                            .is_scored = left != free.end() && !IsImplicitResource(name)});
    }
    return bin;
  }

 private:
  void Add(const Quantities& quantities) {
    for (const auto& [name, amount] : quantities) ranks_.try_emplace(name);
  }

  std::map<std::string, int> ranks_;
};

bool SameConstraint(const LabelConstraint& a, const LabelConstraint& b) {
  return a.key == b.key && a.negated == b.negated &&
         std::is_permutation(a.values.begin(), a.values.end(), b.values.begin(), b.values.end());
}

bool SameSelectors(const std::vector<Selector>& a, const std::vector<Selector>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Selector& x, const Selector& y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end(), SameConstraint);
  });
}

// What a STRICT_PACK group asks for: one sum for each distinct selector.
std::vector<ShapeRequest> SumBySelector(const std::vector<ShapeRequest>& bundles) {
  std::vector<ShapeRequest> sums;
  for (const ShapeRequest& bundle : bundles) {
    if (bundle.count <= 0) continue;
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const ShapeRequest& other) {
      return SameSelectors(other.selectors, bundle.selectors);
    });
    if (sum == sums.end()) sum = sums.insert(sum, {.resources = {}, .selectors = bundle.selectors});
    for (const auto& [name, amount] : bundle.resources) {
      double& total = sum->resources[name];
      // A product would round differently.
      for (int i = 0; i < bundle.count; ++i) total += amount;
    }
  }
  return sums;
}

// The indices of `keys`, largest key first, with ties in their given order.
template <typename Key>
std::vector<int> LargestFirst(const std::vector<Key>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[b] < keys[a]; });
  return order;
}

std::vector<int> GangOrder(const std::vector<GangRequest>& groups) {
  std::vector<std::pair<int64_t, int64_t>> keys;
  for (const GangRequest& group : groups) {
    int64_t size = 0;
    for (const ShapeRequest& bundle : group.bundles) size += bundle.count;
    const bool is_strict =
        group.strategy == Strategy::kStrictPack || group.strategy == Strategy::kStrictSpread;
    keys.emplace_back(is_strict ? size : 0, size);
  }
  return LargestFirst(keys);
}

std::vector<int> PackingOrder(const std::vector<RequestBatch>& batches) {
  std::vector<std::tuple<size_t, size_t, double, packing::Amounts>> keys;
  for (const RequestBatch& batch : batches) {
    double sum = 0;
    for (const auto& [resource, amount] : batch.amounts) sum += amount;
    const size_t constraints = batch.selectors->empty() ? 0 : batch.selectors->front().size();
    keys.emplace_back(constraints, batch.amounts.size(), sum, batch.amounts);
  }
  return LargestFirst(keys);
}

// Shapes in the order of packing, with equal neighbours merged. Points into the shapes.
class SortedShapes {
 public:
  SortedShapes(const std::vector<ShapeRequest>& shapes, const NameRanks& names) : places_(shapes.size()) {
    std::vector<RequestBatch> given;
    for (const ShapeRequest& shape : shapes) given.push_back(names.BatchOf(shape));
    for (int shape : PackingOrder(given)) Append(shape, given[shape]);
  }

  Backlog& backlog() { return backlog_; }

  // A batch is served from its front, so what is left belongs to its last shapes.
  bool IsServed(int shape) const {
    const SourceLocation& location = places_[shape];
    return location.end <= sizes_[location.batch] - backlog_.batches[location.batch].left;
  }

 private:
  struct SourceLocation {
    size_t batch = 0;
    int64_t end = 0;
  };

  void Append(int shape, const RequestBatch& batch) {
    std::vector<RequestBatch>& batches = backlog_.batches;
    if (batches.empty() || batches.back().amounts != batch.amounts ||
        !SameSelectors(*batches.back().selectors, *batch.selectors)) {
      batches.push_back({.amounts = batch.amounts, .selectors = batch.selectors});
      sizes_.push_back(0);
    }
    sizes_.back() = batches.back().left += batch.left;
    places_[shape] = {batches.size() - 1, batch.left > 0 ? sizes_.back() : 0};
  }

  Backlog backlog_;
  std::vector<int64_t> sizes_;
  std::vector<SourceLocation> places_;
};

bool IsEmpty(const Backlog& backlog) {
  return std::none_of(backlog.batches.begin(), backlog.batches.end(),
                      [](const RequestBatch& batch) { return batch.left > 0; });
}

// An entry in the autoscaler's list of nodes.
struct ListedNode {
  PlannedNode bin;
  int type = kNone;
  int known = kNone;  // Its index in the problem, unless this round added it.
  int copies = 1;     // Above 1 for nodes added together to reach a minimum.
};

// A node that takes some of the requests left.
struct Bid {
  int bidder = 0;  // An index in the list of nodes, or of types.
  const PlannedNode* bin = nullptr;
  int copies = 1;
  Trial trial;
};

struct Award {
  int bidder = 0;
  PlannedNode filled;
};

// Hands a backlog out to the best-scoring bidder, again and again. Ties go to the earliest.
class Auction {
 public:
  explicit Auction(Backlog& backlog) : backlog_(backlog) {}

  void Enter(int bidder, const PlannedNode& bin, int copies) {
    if (copies == 0 || !TakesAny(bin, backlog_)) return;
    open_.push_back(static_cast<int>(bids_.size()));
    bids_.push_back({bidder, &bin, copies, Try(bin, copies, backlog_)});
  }

  std::optional<Award> Next() {
    if (IsEmpty(backlog_)) return std::nullopt;
    std::erase_if(open_, [&](int bid) { return !Renew(bids_[bid]); });
    if (open_.empty()) return std::nullopt;
    Bid& best = bids_[*std::max_element(open_.begin(), open_.end(), [&](int a, int b) {
      return bids_[a].trial.score < bids_[b].trial.score;
    })];
    for (const packing::TypeShare& share : best.trial.shares)
      backlog_.batches[share.batch].left -= share.count;
    Award award{best.bidder, std::move(best.trial.filled)};
    --best.copies;
    best.trial.shares.clear();
    return award;
  }

 private:
  // False once it takes nothing, which is for good: the backlog only shrinks.
  bool Renew(Bid& bid) const {
    if (bid.copies == 0) return false;
    if (bid.copies == 1 && !bid.trial.shares.empty() && StillHolds(bid.trial, backlog_)) return true;
    bid.trial = Try(*bid.bin, bid.copies, backlog_);
    return !bid.trial.shares.empty();
  }

  Backlog& backlog_;
  std::vector<Bid> bids_;
  std::vector<int> open_;
};

class ScalingRound {
 public:
  explicit ScalingRound(const ScalingProblem& problem)
      : problem_(problem), names_(problem), count_of_type_(problem.types.size()) {
    for (const ScalableType& type : problem.types) {
      empty_bins_.push_back(names_.BinOf(type.resources, type.resources, type.labels));
    }
    for (const KnownNode& node : problem.nodes) {
      if (node.type != kNone) ++count_of_type_[node.type];
    }
    plan_.group_fits.resize(problem.groups.size());
    plan_.node_is_wanted.resize(problem.nodes.size());
  }

  ScalingPlan Run() && {
    ListMinimums();
    ListKnownNodes();
    GatherByType();
    for (int group : GangOrder(problem_.groups)) plan_.group_fits[group] = ServeGroup(group);
    ServeWork();
    return std::move(plan_);
  }

 private:
  int type_count() const { return static_cast<int>(problem_.types.size()); }

  int64_t RoomInCluster() const {
    return problem_.max_nodes - std::ssize(problem_.nodes) - std::ssize(plan_.launches);
  }

  void List(ListedNode node) {
    order_.push_back(static_cast<int>(nodes_.size()));
    nodes_.push_back(std::move(node));
  }

  void Launch(int type, PlannedNode bin, int copies) {
    List({.bin = std::move(bin), .type = type, .copies = copies});
    plan_.launches.insert(plan_.launches.end(), copies, type);
    count_of_type_[type] += copies;
  }

  void ListMinimums() {
    for (int type = 0; type < type_count(); ++type) {
      const int64_t missing =
          std::min<int64_t>(problem_.types[type].min_count - count_of_type_[type], RoomInCluster());
      if (missing > 0) Launch(type, empty_bins_[type], static_cast<int>(missing));
    }
  }

  PlannedNode BinOf(const KnownNode& node) const {
    if (!node.is_starting) return names_.BinOf(node.total, node.free, node.labels);
    return node.type == kNone ? names_.BinOf(node.total, node.total, node.labels) : empty_bins_[node.type];
  }

  void ListKnownNodes() {
    for (int i = 0; i < std::ssize(problem_.nodes); ++i) {
      const KnownNode& node = problem_.nodes[i];
      if (node.takes_work) List({.bin = BinOf(node), .type = node.type, .known = i});
    }
  }

  // A side effect of Ray's check of the maximums, which shows in how ties fall.
  void GatherByType() {
    std::map<int, int> first_of_type;
    for (int node : order_) first_of_type.try_emplace(nodes_[node].type, node);
    std::stable_sort(order_.begin(), order_.end(), [&](int a, int b) {
      return first_of_type[nodes_[a].type] < first_of_type[nodes_[b].type];
    });
  }

  bool ServeGroup(int index) {
    const GangRequest& group = problem_.groups[index];
    const bool is_summed = group.strategy == Strategy::kStrictPack;
    const std::vector<ShapeRequest> sums =
        is_summed ? SumBySelector(group.bundles) : std::vector<ShapeRequest>();
    SortedShapes shapes(is_summed ? sums : group.bundles, names_);
    Backlog& backlog = shapes.backlog();
    backlog.one_per_node = group.strategy == Strategy::kStrictSpread;
    std::vector<Award> listed = PackListedNodes(backlog, backlog.one_per_node ? index : kNone);
    std::vector<Award> added = PackNewNodes(backlog);
    if (!IsEmpty(backlog)) return false;
    Commit(std::move(listed), std::move(added));
    return true;
  }

  void ServeWork() {
    SortedShapes shapes(problem_.work, names_);
    std::vector<Award> listed = PackListedNodes(shapes.backlog(), kNone);
    std::vector<Award> added = PackNewNodes(shapes.backlog());
    Commit(std::move(listed), std::move(added));
    for (int i = 0; i < std::ssize(problem_.work); ++i) plan_.work_fits.push_back(shapes.IsServed(i));
  }

  bool HoldsBundleOf(const ListedNode& node, int spread_group) const {
    if (spread_group == kNone || node.known == kNone) return false;
    const std::vector<int>& groups = problem_.nodes[node.known].spread_groups;
    return std::find(groups.begin(), groups.end(), spread_group) != groups.end();
  }

  std::vector<Award> PackListedNodes(Backlog& backlog, int spread_group) const {
    Auction auction(backlog);
    for (int index : order_) {
      const ListedNode& node = nodes_[index];
      if (!HoldsBundleOf(node, spread_group)) auction.Enter(index, node.bin, node.copies);
    }
    std::vector<Award> awards;
    while (std::optional<Award> award = auction.Next()) awards.push_back(*std::move(award));
    return awards;
  }

  std::vector<Award> PackNewNodes(Backlog& backlog) const {
    Auction auction(backlog);
    std::vector<int> counts = count_of_type_;
    const auto offer = [&](int type) {
      if (counts[type] < problem_.types[type].max_count) auction.Enter(type, empty_bins_[type], 1);
    };
    for (int type = 0; type < type_count(); ++type) offer(type);
    std::vector<Award> awards;
    while (std::ssize(awards) < RoomInCluster()) {
      std::optional<Award> award = auction.Next();
      if (!award) break;
      // The type's next node joins at the end, so ties rotate through the types.
      ++counts[award->bidder];
      offer(award->bidder);
      awards.push_back(*std::move(award));
    }
    return awards;
  }

  // The list becomes the chosen nodes, then the others, then the new ones.
  // NOLINTNEXTLINE(bugprone-easily-swappable-parameters): its callers use the same names.
  void Commit(std::vector<Award> listed, std::vector<Award> added) {
    const std::vector<int> before = std::exchange(order_, {});
    for (Award& award : listed) {
      ListedNode& node = nodes_[award.bidder];
      --node.copies;
      if (node.known != kNone) plan_.node_is_wanted[node.known] = true;
      List({.bin = std::move(award.filled), .type = node.type, .known = node.known});
    }
    for (int node : before) {
      if (nodes_[node].copies > 0) order_.push_back(node);
    }
    for (Award& award : added) Launch(award.bidder, std::move(award.filled), 1);
  }

  const ScalingProblem& problem_;
  const NameRanks names_;
  std::vector<PlannedNode> empty_bins_;  // For each type.
  std::vector<int> count_of_type_;
  std::vector<ListedNode> nodes_;  // Includes superseded entries, which have no copies left.
  std::vector<int> order_;         // The live entries of `nodes_`.
  ScalingPlan plan_;
};

}  // namespace

ScalingPlan PlanScaling(const ScalingProblem& problem) { return ScalingRound(problem).Run(); }

}  // namespace pgsim::sim
