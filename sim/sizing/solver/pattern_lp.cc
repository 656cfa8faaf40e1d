#include "sim/sizing/solver/pattern_lp.h"

#include <algorithm>
#include <cmath>

namespace pgsim::fit {
namespace {

constexpr double kLeastShortfallCost = 1e-3;
constexpr double kLpTolerance = 1e-6;
constexpr int64_t kQuickPricingSteps = 3000;
constexpr int64_t kPricingGrowth = 16;

RowBounds WhatIsLeft(const Packing& fixed) {
  RowBounds rows;
  for (const int64_t count : fixed.missing) rows.Add(static_cast<double>(count), kUnbounded);
  for (const int64_t count : fixed.idle) rows.Add(-kUnbounded, static_cast<double>(count));
  return rows;
}

// Shortfalls cost at most 1, which also caps the price of an item.
Columns Shortfalls(const Model& model) {
  double largest = 0;
  for (const Item& item : model.items) largest = std::max(largest, item.size);
  Columns columns;
  for (int item = 0; item < std::ssize(model.items); ++item) {
    columns.Start(std::max(model.items[item].size / largest, kLeastShortfallCost), kUnbounded);
    columns.Set(item, 1);
  }
  return columns;
}

int64_t ToValue(double price, double greatest) {
  return std::llround(std::clamp(price, 0.0, greatest) * kMaxValue);
}

}  // namespace

absl::StatusOr<PatternLp> PatternLp::Create(const Model& model, const Packing& seed, Effort& effort) {
  absl::StatusOr<LinearProgram> program =
      LinearProgram::Create(WhatIsLeft(Packing(model)), Shortfalls(model));
  if (!program.ok()) return program.status();
  PatternLp lp(model, effort, *std::move(program));
  Columns columns;
  for (const Load& load : seed.loads) lp.AddPattern(load.type, load.pattern, columns);
  lp.program_.AddColumns(columns);
  return lp;
}

void PatternLp::AddPattern(int type, Pattern pattern, Columns& columns) {
  if (pattern.empty()) return;
  std::sort(pattern.begin(), pattern.end());
  const auto [entry, is_new] = known_.emplace(type, std::move(pattern));
  if (!is_new) return;
  patterns_.push_back(&*entry);
  columns.Start(0, kUnbounded);
  for (const Copies& copies : entry->second) columns.Set(copies.item, static_cast<double>(copies.count));
  columns.Set(static_cast<int>(model_.items.size()) + type, 1);
}

FitOutcome PatternLp::Solve(const Packing& fixed, int64_t steps) {
  const int64_t start = effort_.spent();
  program_.SetRowBounds(WhatIsLeft(fixed));
  while (program_.Optimize(effort_)) {
    if (program_.objective() < kLpTolerance) return FitOutcome::kFits;
    Pricing pricing = Pricing::kCutShort;
    for (int64_t limit = kQuickPricingSteps; pricing == Pricing::kCutShort; limit *= kPricingGrowth) {
      if (effort_.exhausted() || effort_.spent() - start > steps) return FitOutcome::kUndecided;
      pricing = Price(fixed, std::min(limit, steps));
    }
    if (pricing == Pricing::kProvedInfeasible) return FitOutcome::kDoesNotFit;
    if (pricing == Pricing::kStalled) break;
  }
  return FitOutcome::kUndecided;
}

// Whatever the prices, the items do not fit if they are worth more than the best that all nodes can hold.
// That is checked with integer prices, so an inaccurate LP can fail to find a proof but cannot fake one.
PatternLp::Pricing PatternLp::Price(const Packing& fixed, int64_t steps_per_type) {
  const std::span<const double> duals = program_.duals();
  std::vector<int64_t> values(model_.items.size());
  Wide excess = 0;
  for (size_t item = 0; item < values.size(); ++item) {
    values[item] = fixed.missing[item] > 0 ? ToValue(duals[item], 1) : 0;
    excess += Wide{values[item]} * fixed.missing[item];
  }
  Columns columns;
  std::vector<KnapsackItem> offers;
  bool exact = true;
  for (int type = 0; type < std::ssize(model_.types); ++type) {
    if (fixed.idle[type] == 0) continue;
    offers.clear();
    for (const int item : model_.types[type].items) {
      if (values[item] > 0) offers.push_back({item, fixed.missing[item], values[item]});
    }
    if (offers.empty()) continue;
    const double node_price = -duals[values.size() + type] * (1 + kLpTolerance) + kLpTolerance;
    const int64_t to_beat = ToValue(node_price, std::numeric_limits<int>::max());
    Knapsack::Result best = knapsack_.Solve(type, to_beat, offers, steps_per_type);
    excess -= Wide{best.bound} * fixed.idle[type];
    exact = exact && best.exact;
    AddPattern(type, std::move(best.pattern), columns);
  }
  const bool found = columns.size() > 0;
  if (found) program_.AddColumns(columns);
  if (excess > 0) return Pricing::kProvedInfeasible;
  if (found) return Pricing::kAddedColumns;
  return exact ? Pricing::kStalled : Pricing::kCutShort;
}

bool PatternLp::RoundDown(Packing& fixed) const {
  const size_t loads_before = fixed.loads.size();
  const std::span<const double> values = PatternValues();
  for (size_t column = 0; column < values.size(); ++column) {
    const auto& [type, pattern] = *patterns_[column];
    const int64_t nodes = std::min(static_cast<int64_t>(values[column] + kLpTolerance), fixed.idle[type]);
    if (nodes > 0) fixed.Add({type, pattern, nodes});
  }
  return fixed.loads.size() > loads_before;
}

std::vector<std::pair<double, Load>> PatternLp::Used(const Packing& fixed) const {
  const std::span<const double> values = PatternValues();
  std::vector<std::pair<double, Load>> used;
  for (size_t column = 0; column < values.size(); ++column) {
    const auto& [type, pattern] = *patterns_[column];
    if (values[column] <= kLpTolerance || fixed.idle[type] == 0) continue;
    Load load{type, {}, 1};
    for (const auto& [item, count] : pattern) {
      if (fixed.missing[item] > 0) load.pattern.push_back({item, std::min(count, fixed.missing[item])});
    }
    if (!load.pattern.empty()) used.emplace_back(values[column], std::move(load));
  }
  return used;
}

bool PatternLp::RoundUpOne(Packing& fixed) const {
  const std::span<const double> values = PatternValues();
  const std::pair<int, Pattern>* best = nullptr;
  double best_value = kLpTolerance;
  for (size_t column = 0; column < values.size(); ++column) {
    const auto& [type, pattern] = *patterns_[column];
    const auto is_missing = [&](const Copies& copies) { return fixed.missing[copies.item] > 0; };
    if (values[column] <= best_value || fixed.idle[type] == 0) continue;
    if (std::none_of(pattern.begin(), pattern.end(), is_missing)) continue;
    best = patterns_[column];
    best_value = values[column];
  }
  if (best != nullptr) fixed.Add({best->first, best->second, 1});
  return best != nullptr;
}

}  // namespace pgsim::fit
