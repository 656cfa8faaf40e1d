#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// Up to `limit` copies of an item that the node can hold, each worth `value`, from 1 to kMaxValue.
struct KnapsackItem {
  int item = 0;
  int64_t limit = 0;
  int64_t value = 0;
};

inline constexpr int64_t kMaxValue = int64_t{1} << 28;

// Finds the most valuable way to fill one node, by depth-first search.
class Knapsack {
 public:
  struct Result {
    Pattern pattern;    // The best found, or empty if none is worth more than `to_beat`.
    int64_t bound = 0;  // No pattern is worth more than this.
    bool exact = true;  // Whether the search finished within its steps.
  };

  Knapsack(const Model& model, Effort& effort)
      : model_(model),
        effort_(effort),
        bin_(model, effort),
        price_(model.default_capacity.size()),
        taken_(price_.size()) {}

  Result Solve(int type, int64_t to_beat, std::span<const KnapsackItem> offers, int64_t steps);

 private:
  // The rows are priced and summed into one surrogate row of capacity 1, which orders and bounds the search.
  struct Entry {
    KnapsackItem offer;
    double weight = 0;
    double density = 0;  // Value per weight.
  };

  void TunePrices(int rounds);
  void Weigh();
  void Relax();
  double Bound(size_t first, double room);
  bool CannotImprove(int64_t value, double bound) const;
  void Search(size_t first, int64_t value, double room);

  const Model& model_;
  Effort& effort_;
  Bin bin_;
  std::vector<int> rows_;      // Those that the offers use.
  std::vector<double> price_;  // By row: the surrogate weight of one unit. Zero between calls.
  std::vector<double> taken_;  // By row: the units that the last relaxation took.
  std::vector<Entry> entries_;
  Pattern current_;
  Pattern best_;
  int64_t best_value_ = 0;
  int64_t stop_at_ = 0;
  bool stopped_ = false;
};

}  // namespace pgsim::fit
