#include "sim/sizing/solver/knapsack.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pgsim::fit {
namespace {

// Far above any rounding error in the bounds, and always applied so as to weaken them.
constexpr double kBoundMargin = 1e-9;
// Gives an item that uses nothing a finite density. Even 2^31 of them stay within the margin.
constexpr double kLeastWeight = 1e-20;
constexpr double kLargestBound = 1e18;
// Small searches cost less than tuning the prices would.
constexpr int64_t kUntunedSteps = 150;
constexpr int kTuningRounds = 10;

}  // namespace

Knapsack::Result Knapsack::Solve(int type, int64_t to_beat, std::span<const KnapsackItem> offers,
                                 int64_t steps) {
  bin_.Open(type);
  entries_.clear();
  rows_.clear();
  for (const KnapsackItem& offer : offers) {
    entries_.push_back({{offer.item, bin_.PooledRoom(offer.item, offer.limit), offer.value}});
    for (const Use& use : model_.items[offer.item].uses) {
      if (price_[use.row] == 0) rows_.push_back(use.row);
      price_[use.row] = 1 / static_cast<double>(bin_.free(use.row));
    }
  }
  best_.clear();
  best_value_ = to_beat;
  for (const bool tuned : {false, true}) {
    if (tuned) TunePrices(kTuningRounds);
    Weigh();
    stopped_ = false;
    stop_at_ = effort_.spent() + std::min(tuned ? steps : kUntunedSteps, effort_.steps_left());
    Search(0, 0, 1 + kBoundMargin);
    if (!stopped_) break;
  }
  Result result{best_, best_value_, !stopped_};
  if (stopped_) {
    const double bound = Bound(0, 1 + kBoundMargin) * (1 + kBoundMargin);
    result.bound = std::max(best_value_, static_cast<int64_t>(std::min(bound, kLargestBound)));
  }
  for (const int row : rows_) price_[row] = 0;
  return result;
}

// Raises the price of the rows that the relaxation overfills, which tightens the bound.
void Knapsack::TunePrices(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    Relax();
    const double rate = 4.0 / (2 + round);
    for (const int row : rows_) {
      const double excess = taken_[row] / static_cast<double>(bin_.free(row)) - 1;
      price_[row] *= std::exp(std::clamp(4 * excess, -1.0, 1.0) * rate);
    }
    Weigh();
  }
}

// Scales the prices so that the node weighs 1, and orders the entries by density.
void Knapsack::Weigh() {
  effort_.Spend(10 + 4 * std::ssize(entries_));
  double total = 0;
  for (const int row : rows_) total += price_[row] * static_cast<double>(bin_.free(row));
  for (const int row : rows_) price_[row] /= total;
  for (Entry& entry : entries_) {
    entry.weight = kLeastWeight;
    for (const Use& use : model_.items[entry.offer.item].uses) {
      entry.weight += price_[use.row] * static_cast<double>(use.value);
    }
    entry.density = static_cast<double>(entry.offer.value) / entry.weight;
  }
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::pair(b.density, a.offer.item) < std::pair(a.density, b.offer.item);
  });
}

// Fills the surrogate row with fractions of items.
void Knapsack::Relax() {
  for (const int row : rows_) taken_[row] = 0;
  double room = 1;
  for (const Entry& entry : entries_) {
    if (room <= 0) break;
    const double count = std::min(static_cast<double>(entry.offer.limit), room / entry.weight);
    room -= count * entry.weight;
    for (const Use& use : model_.items[entry.offer.item].uses) {
      taken_[use.row] += count * static_cast<double>(use.value);
    }
  }
}

// The most that the entries from `first` on could add, were they divisible.
double Knapsack::Bound(size_t first, double room) {
  double bound = 0;
  size_t next = first;
  for (; next < entries_.size() && room > 0; ++next) {
    const Entry& entry = entries_[next];
    const auto count = static_cast<double>(bin_.PooledRoom(entry.offer.item, entry.offer.limit));
    const double weight = std::min(room, count * entry.weight);
    bound += weight * entry.density;
    room -= weight;
  }
  effort_.Spend(2 + static_cast<int64_t>(next - first) / 2);
  return bound;
}

bool Knapsack::CannotImprove(int64_t value, double bound) const {
  return bound * (1 + kBoundMargin) < static_cast<double>(best_value_ + 1 - value);
}

void Knapsack::Search(size_t first, int64_t value, double room) {
  if (value > best_value_) {
    best_value_ = value;
    best_ = current_;
  }
  for (size_t next = first; next < entries_.size(); ++next) {
    const auto& [offer, weight, density] = entries_[next];
    if (bin_.PooledRoom(offer.item, 1) == 0) continue;
    if (CannotImprove(value, Bound(next, room))) return;
    const double next_density = next + 1 < entries_.size() ? entries_[next + 1].density : 0;
    for (int64_t count = bin_.Room(offer.item, offer.limit); count > 0; --count) {
      stopped_ = stopped_ || !effort_.Spend(2) || effort_.spent() > stop_at_;
      if (stopped_) return;
      const int64_t new_value = value + count * offer.value;
      const double new_room = room - static_cast<double>(count) * weight;
      // Fewer copies would only trade this entry for less dense ones.
      if (CannotImprove(new_value, new_room * next_density)) break;
      bin_.Add(offer.item, count);
      current_.push_back({offer.item, count});
      Search(next + 1, new_value, new_room);
      current_.pop_back();
      bin_.Remove(offer.item, count);
    }
  }
}

}  // namespace pgsim::fit
