#include "sim/ray/placement/free_tree.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

namespace pgsim::sim {
namespace {

// Far more than rounding can set a bound apart from a score.
constexpr double kBoundSlack = 1e-13;
// Each fork on a path tests another bit.
constexpr size_t kDeepestPath = 64 * FreeTree::kMostResources + 1;

int BitsIn(Amount amount) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(amount))); }

class FreeIndex final : public NodeIndex {
 public:
  FreeIndex(const Cluster& cluster, const NodeQuery& query) : tree_(cluster.topology(), query) {
    for (NodeId node{0}; node < cluster.node_count(); ++node) tree_.Update(cluster, node);
  }

  const FreeTree& Without(const Cluster& cluster, std::span<const NodeId> hidden, int64_t token) {
    CatchUp([&](NodeId node) { batch_.push_back(node); });
    if (std::exchange(token_, token) != token) {
      batch_.insert(batch_.end(), hidden_.begin(), hidden_.end());
      hidden_.clear();
    }
    tree_.UpdateAll(cluster, batch_);
    batch_.clear();
    for (const NodeId node : hidden.subspan(hidden_.size())) {
      tree_.Remove(node);
      hidden_.push_back(node);
    }
    return tree_;
  }

 private:
  FreeTree tree_;
  std::vector<NodeId> batch_;
  std::vector<NodeId> hidden_;
  int64_t token_ = kNone;
};

}  // namespace

FreeTree::FreeTree(const Topology& topology, const NodeQuery& query)
    : query_(query), width_(query.demand.size()), cell_of_(topology.node_count(), kNone) {
  for (const NodeType& type : topology.types) {
    for (size_t i = 0; i < query.demand.size(); ++i)
      bits_[i] = std::max(bits_[i], BitsIn(type.Total(query.demand[i].resource)));
  }
}

bool FreeTree::Locate(const Cluster& cluster, NodeId node, const Demand& taken, Amounts& free) const {
  if (!query_.MayUse(cluster, node)) return false;
  bool has_all = true;
  for (size_t i = 0; i < width_; ++i) {
    const ResourceId resource = query_.demand[i].resource;
    free[i] = cluster.Free(node, resource) - AmountIn(taken, resource);
    has_all &= free[i] > 0;
  }
  return has_all;
}

void FreeTree::File(NodeId node, Point point, int32_t guess) {
  if (cell_of_[node] != kNone && IsAt(cell_of_[node], point)) return;
  Remove(node);
  const bool is_right = guess != kNone && !members_[guess].empty() && IsAt(guess, point);
  cell_of_[node] = is_right ? guess : CellAt(point);
  members_[cell_of_[node]].Insert(node);
}

void FreeTree::Update(const Cluster& cluster, NodeId node, const Demand& taken) {
  Amounts free{};
  Locate(cluster, node, taken, free) ? File(node, {free.data(), width_}) : Remove(node);
}

// In a large cluster, the time goes to waiting for memory. So a few nodes first walk down the tree side by
// side, only to fetch what filing them will read.
void FreeTree::UpdateAll(const Cluster& cluster, std::span<const NodeId> nodes) {
  constexpr size_t kAbreast = 16;
  std::array<Amounts, kAbreast> free;
  std::array<bool, kAbreast> stays;
  std::array<int32_t, kAbreast> at;
  const auto fetch_cell = [&](int32_t cell) {
    __builtin_prefetch(Most(cell));
    __builtin_prefetch(&members_[cell]);
  };
  for (size_t count = 0; !nodes.empty(); nodes = nodes.subspan(count)) {
    count = std::min(kAbreast, nodes.size());
    for (size_t i = 0; i < count; ++i) {
      if (cell_of_[nodes[i]] != kNone) fetch_cell(cell_of_[nodes[i]]);
      free[i] = {};
      stays[i] = Locate(cluster, nodes[i], {}, free[i]);
      at[i] = root_;
    }
    for (bool goes_on = root_ != kNone && count > 1; goes_on;) {
      goes_on = false;
      for (size_t i = 0; i < count; ++i) {
        const Branch& branch = branches_[at[i]];
        const int32_t next = branch.sides[branch.SideOf(free[i])];
        goes_on |= next != kNone;
        at[i] = next != kNone ? next : at[i];
      }
    }
    for (size_t i = 0; i < count && root_ != kNone; ++i) fetch_cell(at[i]);
    for (size_t i = 0; i < count && root_ != kNone; ++i) {
      if (cell_of_[nodes[i]] != kNone) members_[cell_of_[nodes[i]]].Prefetch();
      members_[at[i]].Prefetch();
    }
    for (size_t i = 0; i < count; ++i)
      stays[i] ? File(nodes[i], {free[i].data(), width_}, at[i]) : Remove(nodes[i]);
  }
}

void FreeTree::Remove(NodeId node) {
  const int32_t cell = std::exchange(cell_of_[node], kNone);
  if (cell == kNone) return;
  members_[cell].Erase(node);
  if (!members_[cell].empty()) return;
  spare_cells_.push_back(cell);
  const int32_t fork = branches_[cell].parent;
  if (fork == kNone) {
    root_ = kNone;
    return;
  }
  const auto [low, high] = branches_[fork].sides;
  Replace(fork, low == cell ? high : low);
  spare_forks_.push_back(fork);
  RefreshBounds(branches_[fork].parent);
}

bool FreeTree::IsAt(int32_t cell, Point point) const {
  Amount difference = 0;
  for (size_t i = 0; i < width_; ++i) difference |= Most(cell)[i] ^ point[i];
  return difference == 0;
}

int32_t FreeTree::CellAt(Point point) {
  if (root_ == kNone) return root_ = NewCell(point);
  int32_t near = root_;
  while (!branches_[near].is_cell()) near = branches_[near].sides[branches_[near].SideOf(point)];
  if (IsAt(near, point)) return near;

  Branch fork = ForkBetween(point, Most(near));
  while (near != root_ && branches_[branches_[near].parent].rank < fork.rank) near = branches_[near].parent;
  const int32_t cell = NewCell(point);
  fork.sides = {near, near};
  fork.sides[fork.SideOf(point)] = cell;
  const int32_t id = NewBranch(fork);
  Replace(near, id);
  branches_[near].parent = branches_[cell].parent = id;
  std::fill_n(Most(id), width_, 0);
  RefreshBounds(id);
  return cell;
}

int32_t FreeTree::NewCell(Point point) {
  const int32_t cell = NewBranch({});
  std::copy(point.begin(), point.end(), Most(cell));
  return cell;
}

// A cell takes the place of an earlier cell, whose list of members still has its memory.
int32_t FreeTree::NewBranch(const Branch& branch) {
  std::vector<int32_t>& spares = branch.is_cell() ? spare_cells_ : spare_forks_;
  if (spares.empty()) {
    branches_.push_back(branch);
    members_.emplace_back();
    most_.resize(most_.size() + width_);
    return static_cast<int32_t>(branches_.size()) - 1;
  }
  const int32_t id = spares.back();
  spares.pop_back();
  branches_[id] = branch;
  return id;
}

FreeTree::Branch FreeTree::ForkBetween(Point a, const Amount* b) const {
  Branch fork{.rank = INT16_MIN};
  for (size_t i = 0; i < width_; ++i) {
    if (a[i] == b[i]) continue;
    const int bit = BitsIn(a[i] ^ b[i]) - 1;
    const int rank = (bit - bits_[i]) * static_cast<int>(kMostResources) + static_cast<int>(i);
    if (rank < fork.rank) continue;
    fork.rank = static_cast<int16_t>(rank);
    fork.resource = static_cast<uint8_t>(i);
    fork.bit = static_cast<uint8_t>(bit);
  }
  return fork;
}

void FreeTree::Replace(int32_t old, int32_t by) {
  const int32_t parent = branches_[by].parent = branches_[old].parent;
  (parent == kNone ? root_ : branches_[parent].sides[branches_[parent].sides[0] == old ? 0 : 1]) = by;
}

void FreeTree::RefreshBounds(int32_t fork) {
  for (; fork != kNone; fork = branches_[fork].parent) {
    const auto [low, high] = branches_[fork].sides;
    bool has_changed = false;
    for (size_t i = 0; i < width_; ++i) {
      const Amount most = std::max(Most(low)[i], Most(high)[i]);
      has_changed |= std::exchange(Most(fork)[i], most) != most;
    }
    if (!has_changed) return;
  }
}

inline double FreeTree::Bound(int32_t branch, const Demand& demand) const {
  const Amount* most = Most(branch);
  double bound = kBoundSlack;
  for (size_t i = 0; i < demand.size(); ++i) {
    if (most[i] < demand[i].amount) return kNoScore;
    bound += static_cast<double>(most[i] - demand[i].amount) / static_cast<double>(most[i]);
  }
  return bound;
}

void FreeTree::OfferBest(const Demand& demand, TiedNodes& tied) const {
  if (root_ == kNone) return;
  struct Lead {
    double bound;
    int32_t branch;
  };
  std::array<Lead, kDeepestPath> leads;
  size_t count = 0;
  leads[count++] = {Bound(root_, demand), root_};
  while (count > 0) {
    const Lead lead = leads[--count];
    if (lead.bound == kNoScore || lead.bound < tied.floor()) continue;
    const Branch& branch = branches_[lead.branch];
    if (branch.is_cell()) {
      double score = 0;
      for (size_t i = 0; i < demand.size(); ++i) score += ScoreTerm(Most(lead.branch)[i], demand[i].amount);
      tied.Offer(members_[lead.branch], score);
      continue;
    }
    const Lead low{Bound(branch.sides[0], demand), branch.sides[0]};
    const Lead high{Bound(branch.sides[1], demand), branch.sides[1]};
    // The more promising side goes on top, since a good score early on rules out the most.
    const size_t low_is_better = low.bound > high.bound ? 1 : 0;
    leads[count + low_is_better] = low;
    leads[count + 1 - low_is_better] = high;
    count += 2;
  }
}

void FreeTree::ForEachWithRoom(const Demand& demand, absl::FunctionRef<void(Point, size_t)> visit) const {
  if (root_ == kNone) return;
  for (absl::InlinedVector<int32_t, 32> open = {root_}; !open.empty();) {
    const int32_t id = open.back();
    open.pop_back();
    if (Bound(id, demand) == kNoScore) continue;
    const Branch& branch = branches_[id];
    if (branch.is_cell()) {
      visit({Most(id), width_}, members_[id].size());
    } else {
      open.insert(open.end(), branch.sides.begin(), branch.sides.end());
    }
  }
}

const FreeTree* FreeTreeFor(const Cluster& cluster, const NodeQuery& query, std::span<const NodeId> hidden,
                            int64_t token) {
  NodeIndexes& indexes = cluster.indexes();
  if (!indexes.IsLongScan(cluster.node_count()) || query.demand.size() > FreeTree::kMostResources)
    return nullptr;
  IndexKey key = {static_cast<int64_t>(IndexKind::kFreeAmounts), std::ssize(query.demand)};
  for (const Need& need : query.demand) key.push_back(need.resource);
  key.insert(key.end(), query.filters.begin(), query.filters.end());
  FreeIndex* index = indexes.Find(key, [&] { return std::make_unique<FreeIndex>(cluster, query); });
  return index == nullptr ? nullptr : &index->Without(cluster, hidden, token);
}

}  // namespace pgsim::sim
