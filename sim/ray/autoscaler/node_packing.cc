#include "sim/ray/autoscaler/node_packing.h"

#include <algorithm>
#include <cmath>

namespace pgsim::sim::packing {
namespace {

// Null if the node lacks the resource.
template <typename AnyBin>
auto* StockOf(AnyBin& bin, int resource) {
  const auto stock = std::find_if(bin.stocks.begin(), bin.stocks.end(),
                                  [&](const BinStock& s) { return s.resource == resource; });
  return stock == bin.stocks.end() ? nullptr : &*stock;
}

bool HasRoom(const PlannedNode& bin, const Amounts& amounts) {
  return std::all_of(amounts.begin(), amounts.end(), [&](const auto& amount) {
    const BinStock* stock = StockOf(bin, amount.first);
    return stock != nullptr && amount.second <= stock->free;
  });
}

// 1 for the last fallback, one more for each selector before it, and 0 if none matches.
int SelectorRank(const std::vector<Selector>& selectors, const Labels& labels) {
  const auto match = std::find_if(selectors.begin(), selectors.end(), [&](const Selector& selector) {
    return std::all_of(selector.begin(), selector.end(),
                       [&](const LabelConstraint& constraint) { return constraint.Matches(labels); });
  });
  return static_cast<int>(selectors.end() - match);
}

bool Accepts(const PlannedNode& bin, const RequestBatch& batch) {
  return batch.left > 0 && HasRoom(bin, batch.amounts) &&
         (batch.selectors->empty() || SelectorRank(*batch.selectors, *bin.labels) > 0);
}

// One at a time, because a division would round differently.
int64_t TakeUpTo(PlannedNode& bin, const Amounts& amounts, int64_t limit) {
  if (amounts.empty()) return limit;
  int64_t taken = 0;
  for (; taken < limit && HasRoom(bin, amounts); ++taken) {
    for (const auto& [resource, amount] : amounts) {
      BinStock& stock = *StockOf(bin, resource);
      stock.free -= amount;
      stock.is_requested = true;
    }
  }
  return taken;
}

TypeShares Fill(PlannedNode& bin, const Backlog& backlog) {
  TypeShares shares;
  for (int i = 0; i < std::ssize(backlog.batches); ++i) {
    const RequestBatch& batch = backlog.batches[i];
    if (!Accepts(bin, batch)) continue;
    shares.push_back({i, TakeUpTo(bin, batch.amounts, backlog.one_per_node ? 1 : batch.left)});
    if (bin.selector_rank == 0) bin.selector_rank = SelectorRank(*batch.selectors, *bin.labels);
    if (backlog.one_per_node) break;
  }
  return shares;
}

double WeightedUse(const BinStock& stock) {
  if (stock.free == stock.total) return 0;
  return stock.total * std::pow((stock.total - stock.free) / stock.total, 3);
}

Score ScoreOf(const PlannedNode& bin) {
  Score score{.selector_rank = bin.selector_rank, .spares_gpus = true};
  int scored = 0;
  for (const BinStock& stock : bin.stocks) {
    if (stock.is_requested) ++score.resources_requested;
    if (stock.is_gpu && !stock.is_requested) score.spares_gpus = false;
    if (!stock.is_scored) continue;
    const double use = WeightedUse(stock);
    score.least_use = scored++ == 0 ? use : std::min(score.least_use, use);
    score.mean_use += use;
  }
  if (scored > 0) score.mean_use /= scored;
  return score;
}

}  // namespace

bool TakesAny(const PlannedNode& bin, const Backlog& backlog) {
  return std::any_of(backlog.batches.begin(), backlog.batches.end(),
                     [&](const RequestBatch& batch) { return Accepts(bin, batch); });
}

Trial Try(const PlannedNode& bin, int copies, const Backlog& backlog) {
  Trial trial{.filled = bin, .shares = {}, .score = {}};
  const int passes = backlog.one_per_node ? 1 : copies;
  for (int pass = 0; pass < passes; ++pass) {
    TypeShares shares = Fill(trial.filled, backlog);
    if (shares.empty()) break;
    const Score score = ScoreOf(trial.filled);
    if (pass > 0 && score <= trial.score) continue;
    trial.shares = std::move(shares);
    trial.score = score;
  }
  return trial;
}

bool StillHolds(const Trial& trial, const Backlog& backlog) {
  return std::all_of(trial.shares.begin(), trial.shares.end(), [&](const TypeShare& share) {
    return share.count <= backlog.batches[share.batch].left;
  });
}

}  // namespace pgsim::sim::packing
