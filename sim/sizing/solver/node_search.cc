#include "sim/sizing/solver/node_search.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace pgsim::fit {
namespace {

constexpr size_t kMostItemsSearched = 300;
constexpr size_t kMostRowsSearched = 300;
// Each filled node is one level of recursion.
constexpr size_t kDeepestSearch = 400;

// A large node has too many patterns to sort, so they are tried in batches. The list starts with large items.
constexpr size_t kBatchSize = 12;
constexpr int64_t kStepsPerBatch = 5000;
// Beside its waste, a pattern costs this for each item: small items are best kept for the gaps to come.
constexpr double kCostPerItem = 0.4;
constexpr double kCostNoise = 0.1;
constexpr double kShareNoise = 0.3;

constexpr size_t kItemsToSplitOn = 4;
constexpr int64_t kStepsToChooseSplit = 200'000;

std::vector<int> OrderedBy(const std::vector<double>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return keys[index]; });
  return order;
}

// By type, about how many items a node holds. Its patterns grow exponentially with that.
std::vector<double> ItemsPerNode(const Model& model) {
  std::vector<double> demand(model.default_capacity.size());
  for (const Item& item : model.items) {
    for (const Use& use : item.uses)
      demand[use.row] += static_cast<double>(use.value) * static_cast<double>(item.count());
  }
  std::vector<double> held;
  for (const NodeKind& type : model.types) {
    double share = 1;
    for (const Use& use : type.capacity)
      share = std::min(share, static_cast<double>(use.value) / demand[use.row]);
    held.push_back(share * static_cast<double>(type.items.size()));
  }
  return held;
}

}  // namespace

bool NodeSearch::Suits(const Model& model) {
  return model.items.size() <= kMostItemsSearched && model.default_capacity.size() <= kMostRowsSearched;
}

NodeSearch::NodeSearch(const Model& model, Effort& effort)
    : model_(model),
      effort_(effort),
      larger_(FindLargerItems(model, effort)),
      types_(OrderedBy(ItemsPerNode(model))),
      remainder_(model) {
  std::erase_if(types_, [&](int type) { return model.types[type].items.empty(); });
  std::vector<double> smallness;
  for (const Item& item : model.items) smallness.push_back(-item.size);
  items_ = OrderedBy(smallness);
}

FitOutcome NodeSearch::Run(int64_t steps, Packing& packing) { return RunGuided({}, steps, packing); }

FitOutcome NodeSearch::RunGuided(const Guide& guide, int64_t steps, Packing& packing) {
  remainder_.Reset(packing);
  const FitOutcome outcome = Settle({effort_.spent() + std::min(steps, effort_.steps_left()), guide});
  if (outcome != FitOutcome::kFits) return effort_.exhausted() ? FitOutcome::kUndecided : outcome;
  packing = remainder_.packing();
  return outcome;
}

// If the remainder fits, it is left complete; otherwise it is left as it was.
FitOutcome NodeSearch::Settle(const Pass& pass) {
  if (remainder_.packing().complete()) return FitOutcome::kFits;
  effort_.Spend(20 + std::ssize(model_.items) + std::ssize(model_.types) + std::ssize(remainder_.spare()));
  if (remainder_.IsDead()) return FitOutcome::kDoesNotFit;
  if (MustStop(pass) || depth_ == kDeepestSearch) return FitOutcome::kUndecided;
  const FitOutcome outcome = pass.guide.lp != nullptr ? SettleWithLp(pass) : TryAll(SmallestNode(), pass);
  if (outcome == FitOutcome::kDoesNotFit) remainder_.MarkDead();
  return outcome;
}

FitOutcome NodeSearch::SettleWithLp(const Pass& pass) {
  const FitOutcome plain = TryAll(SmallestNode(), {effort_.spent() + pass.guide.plain_steps});
  if (plain != FitOutcome::kUndecided) return plain;
  const FitOutcome relaxed = pass.guide.lp->Solve(remainder_.packing(), pass.stop_at - effort_.spent());
  if (relaxed == FitOutcome::kDoesNotFit) return relaxed;
  const Split split = FewestCases();
  if (relaxed == FitOutcome::kFits) {
    std::vector<std::pair<double, Load>> used = pass.guide.lp->Used(remainder_.packing());
    std::erase_if(used, [&](const std::pair<double, Load>& entry) {
      const Load& load = entry.second;
      if (split.item == kNoItem) return load.type != split.type;
      return std::ranges::find(load.pattern, split.item, &Copies::item) == load.pattern.end();
    });
    for (auto& [share, load] : used) share *= -1 - kShareNoise * random_.Fraction();
    if (const FitOutcome outcome = TryEach(used, pass); outcome != FitOutcome::kDoesNotFit) return outcome;
  }
  return TryAll(split, pass);
}

FitOutcome NodeSearch::TryAll(Split split, const Pass& pass) {
  Fillings& fillings = FillingsHere();
  std::vector<std::pair<double, Load>> batch;
  for (const int type : TypesOf(split)) {
    for (fillings.Start(type, remainder_, split.item); !fillings.done();) {
      if (MustStop(pass)) return FitOutcome::kUndecided;
      batch.clear();
      const int64_t pause_at = effort_.spent() + kStepsPerBatch;
      while (batch.size() < kBatchSize && fillings.Next(pause_at)) {
        effort_.Spend(10);
        const double cost = fillings.Waste() + kCostPerItem * static_cast<double>(fillings.pattern().size());
        batch.emplace_back(cost + kCostNoise * random_.Fraction(), Load{type, fillings.pattern(), 1});
      }
      if (const FitOutcome outcome = TryEach(batch, pass); outcome != FitOutcome::kDoesNotFit) return outcome;
    }
  }
  return FitOutcome::kDoesNotFit;
}

FitOutcome NodeSearch::TryEach(std::vector<std::pair<double, Load>>& loads, const Pass& pass) {
  std::ranges::stable_sort(loads, {}, &std::pair<double, Load>::first);
  for (const auto& [cost, load] : loads) {
    remainder_.Push(load);
    ++depth_;
    const FitOutcome outcome = Settle(pass);
    --depth_;
    if (outcome != FitOutcome::kFits) remainder_.Pop();
    if (outcome != FitOutcome::kDoesNotFit) return outcome;
  }
  return FitOutcome::kDoesNotFit;
}

std::vector<int> NodeSearch::TypesOf(Split split) const {
  if (split.item == kNoItem) return {split.type};
  std::vector<int> types;
  for (const int type : types_) {
    if (remainder_.idle(type) > 0 && std::ranges::binary_search(model_.items[split.item].hosts, type))
      types.push_back(type);
  }
  return types;
}

// An item that can go nowhere else narrows the split, and keeps equal nodes from being filled in every order.
NodeSearch::Split NodeSearch::SmallestNode() const {
  const int type = *std::ranges::find_if(types_, [&](int any) { return remainder_.idle(any) > 0; });
  const auto is_elsewhere = [&](int host) { return host != type && remainder_.idle(host) > 0; };
  for (const int item : model_.types[type].items) {
    if (remainder_.missing(item) > 0 && std::ranges::none_of(model_.items[item].hosts, is_elsewhere))
      return {type, item};
  }
  return {type};
}

NodeSearch::Split NodeSearch::FewestCases() {
  std::vector<Split> splits;
  for (const int type : types_) {
    if (remainder_.idle(type) > 0) splits.push_back({type});
  }
  const size_t most_splits = splits.size() + kItemsToSplitOn;
  for (const int item : items_) {
    if (remainder_.missing(item) > 0 && splits.size() < most_splits) splits.push_back({.item = item});
  }
  Split best = SmallestNode();
  int64_t fewest = std::numeric_limits<int64_t>::max();
  Fillings& fillings = FillingsHere();
  for (const Split split : splits) {
    const int64_t stop_at = effort_.spent() + kStepsToChooseSplit / std::ssize(splits);
    int64_t cases = 0;
    const bool is_counted = std::ranges::all_of(TypesOf(split), [&](int type) {
      fillings.Start(type, remainder_, split.item);
      while (cases < fewest && fillings.Next(stop_at)) ++cases;
      return fillings.done();
    });
    if (!is_counted) continue;
    best = split;
    fewest = cases;
    if (fewest <= 1) break;
  }
  return best;
}

Fillings& NodeSearch::FillingsHere() {
  while (fillings_.size() <= depth_) fillings_.emplace_back(model_, larger_, effort_);
  return fillings_[depth_];
}

}  // namespace pgsim::fit
