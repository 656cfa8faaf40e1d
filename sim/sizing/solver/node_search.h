#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/fillings.h"
#include "sim/sizing/solver/model.h"
#include "sim/sizing/solver/pattern_lp.h"
#include "sim/sizing/solver/random.h"
#include "sim/sizing/solver/remainder.h"

namespace pgsim::fit {

// An exact search that fills one whole node after another. A run keeps what earlier runs refuted and takes
// the rest in another order, so several short runs lose little against one long one.
class NodeSearch {
 public:
  // False for a model so large that setting up would cost more than a search could gain.
  static bool Suits(const Model& model);

  NodeSearch(const Model& model, Effort& effort);

  // Decides within about `steps` steps whether what `packing` leaves to do fits, and if so completes it.
  FitOutcome Run(int64_t steps, Packing& packing);

  // The same, but wherever `plain_steps` do not settle a remainder, `lp` refutes it or says what to try
  // first.
  struct Guide {
    PatternLp* lp = nullptr;
    int64_t plain_steps = 0;
  };
  FitOutcome RunGuided(const Guide& guide, int64_t steps, Packing& packing);

 private:
  // The cases into which a remainder is split: the ways to place a copy of `item`, or without one, the ways
  // to fill a node of `type`.
  struct Split {
    int type = 0;
    int item = kNoItem;
  };

  // How the search goes on below a split.
  struct Pass {
    int64_t stop_at = 0;
    Guide guide{};
  };

  FitOutcome Settle(const Pass& pass);
  FitOutcome SettleWithLp(const Pass& pass);
  FitOutcome TryAll(Split split, const Pass& pass);
  // Loads with their costs; the cheapest goes first.
  FitOutcome TryEach(std::vector<std::pair<double, Load>>& loads, const Pass& pass);
  bool MustStop(const Pass& pass) const { return effort_.exhausted() || effort_.spent() > pass.stop_at; }

  std::vector<int> TypesOf(Split split) const;
  Split SmallestNode() const;
  Split FewestCases();
  Fillings& FillingsHere();

  const Model& model_;
  Effort& effort_;
  LargerItems larger_;
  std::vector<int> types_;  // Those likely to have few patterns first.
  std::vector<int> items_;  // Largest first.
  Remainder remainder_;
  std::deque<Fillings> fillings_;  // By depth.
  size_t depth_ = 0;
  Random random_;
};

}  // namespace pgsim::fit
