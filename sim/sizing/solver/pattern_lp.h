#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/sizing/solver/coin.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/knapsack.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// The Gilmore-Gomory relaxation: how many nodes of each type hold each pattern, fractions allowed, so as to
// leave the least unplaced. Patterns are generated as the dual prices call for them.
class PatternLp {
 public:
  // Starts from the patterns of `seed`.
  static absl::StatusOr<PatternLp> Create(const Model& model, const Packing& seed, Effort& effort);

  // Relaxes what `fixed` leaves to do. kFits means only that it fits in fractions; kDoesNotFit is proved in
  // integers. Gives up after about `steps` steps.
  FitOutcome Solve(const Packing& fixed, int64_t steps);

  // Adds the whole part of the last solution to `fixed`; false if there is none.
  bool RoundDown(Packing& fixed) const;

  // Adds one node of the most used pattern of the last solution; false if there is none.
  bool RoundUpOne(Packing& fixed) const;

  // The patterns of the last solution, cut down to what `fixed` leaves missing, each with its fraction of
  // nodes.
  std::vector<std::pair<double, Load>> Used(const Packing& fixed) const;

 private:
  enum class Pricing : uint8_t { kAddedColumns, kProvedInfeasible, kCutShort, kStalled };

  PatternLp(const Model& model, Effort& effort, LinearProgram program)
      : model_(model), effort_(effort), program_(std::move(program)), knapsack_(model, effort) {}

  Pricing Price(const Packing& fixed, int64_t steps_per_type);
  void AddPattern(int type, Pattern pattern, Columns& columns);
  std::span<const double> PatternValues() const { return program_.values().subspan(model_.items.size()); }

  const Model& model_;
  Effort& effort_;
  // Rows: the items, then the types. Columns: each item's shortfall, then the patterns.
  LinearProgram program_;
  Knapsack knapsack_;
  std::set<std::pair<int, Pattern>> known_;
  std::vector<const std::pair<int, Pattern>*> patterns_;  // In column order.
};

}  // namespace pgsim::fit
