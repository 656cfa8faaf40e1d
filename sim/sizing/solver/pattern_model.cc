// An integer program with one variable for each maximal way of filling a node. Its coefficients are counts
// of items, never amounts, so CBC's tolerances do not touch capacities.
#include <algorithm>
#include <vector>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/coin.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

class PatternLister {
 public:
  PatternLister(const Model& model, Effort& effort)
      : model_(model),
        effort_(effort),
        bin_(model, effort),
        held_(model.items.size()),
        stop_at_(effort.spent() + std::min(kMaxSteps, effort.steps_left() / 4)) {}

  // Appends the type's maximal patterns, as loads on all of its nodes. False if there are too many.
  bool List(int type, std::vector<Load>& loads) {
    type_ = type;
    bin_.Open(type);
    return Extend(0, loads);
  }

 private:
  static constexpr int64_t kMaxSteps = 2'000'000;
  static constexpr size_t kMaxPatterns = 2000;

  bool Extend(size_t first, std::vector<Load>& loads) {
    const std::vector<int>& items = model_.types[type_].items;
    if (!effort_.Spend(std::ssize(items)) || effort_.spent() > stop_at_) return false;
    const auto has_room = [&](int item) {
      return held_[item] < model_.items[item].count() && bin_.Room(item, 1) > 0;
    };
    if (std::none_of(items.begin(), items.end(), has_room)) {
      if (!pattern_.empty()) loads.push_back({type_, pattern_, model_.types[type_].count()});
      return loads.size() <= kMaxPatterns;
    }
    for (size_t next = first; next < items.size(); ++next) {
      const int item = items[next];
      for (int64_t count = bin_.Room(item, model_.items[item].count()); count > 0; --count) {
        bin_.Add(item, count);
        held_[item] = count;
        pattern_.push_back({item, count});
        const bool within_limits = Extend(next + 1, loads);
        pattern_.pop_back();
        held_[item] = 0;
        bin_.Remove(item, count);
        if (!within_limits) return false;
        if (next + 1 == items.size()) break;  // Fewer copies of the last item are not maximal.
      }
    }
    return true;
  }

  const Model& model_;
  Effort& effort_;
  Bin bin_;
  std::vector<int64_t> held_;  // By item.
  int64_t stop_at_;
  int type_ = 0;
  Pattern pattern_;
};

}  // namespace

absl::StatusOr<FitOutcome> SolvePatternModel(const Model& model, Effort& effort, Packing& packing) {
  std::vector<Load> loads;
  PatternLister lister(model, effort);
  for (int type = 0; type < std::ssize(model.types); ++type) {
    if (!lister.List(type, loads)) return FitOutcome::kUndecided;
  }
  RowBounds rows;
  for (const Item& item : model.items) rows.Add(static_cast<double>(item.count()), kUnbounded);
  for (const NodeKind& type : model.types) rows.Add(-kUnbounded, static_cast<double>(type.count()));
  Columns columns;
  for (const Load& load : loads) {
    columns.Start(0, static_cast<double>(load.nodes));
    for (const Copies& copies : load.pattern) columns.Set(copies.item, static_cast<double>(copies.count));
    columns.Set(static_cast<int>(model.items.size()) + load.type, 1);
  }
  const absl::StatusOr<IntegerSolution> solution = SolveIntegers(rows, columns, effort);
  if (!solution.ok()) return solution.status();
  if (solution->verdict != FitOutcome::kFits) return solution->verdict;
  for (size_t column = 0; column < loads.size(); ++column) {
    loads[column].nodes = std::min(solution->values[column], packing.idle[loads[column].type]);
    packing.Add(loads[column]);
  }
  return packing.complete() ? FitOutcome::kFits : FitOutcome::kUndecided;
}

}  // namespace pgsim::fit
