#pragma once

#include <cstdint>
#include <vector>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/model.h"
#include "sim/sizing/solver/remainder.h"

namespace pgsim::fit {

inline constexpr int kNoItem = -1;

// By item, the larger items: wherever one of those lies, this item could lie in its place. The order is
// strict.
using LargerItems = std::vector<std::vector<int>>;
LargerItems FindLargerItems(const Model& model, Effort& effort);

// Lists the patterns for one node that a search must try: if the remainder fits, it fits with one of them.
// It leaves out those that waste more than is spare, that have room for one more item, and that have room to
// trade an item for a larger one.
class Fillings {
 public:
  Fillings(const Model& model, const LargerItems& larger, Effort& effort)
      : model_(model), larger_(larger), effort_(effort), bin_(model, effort), outside_(model.items.size()) {}

  // Each pattern will hold a copy of `required`, which is kNoItem or a missing item that the type can hold.
  void Start(int type, const Remainder& remainder, int required);

  // False at the end of the list, or once the effort spent passes `stop_at`; it may then be called again.
  bool Next(int64_t stop_at);

  bool done() const { return done_; }
  const Pattern& pattern() const { return pattern_; }
  // The pattern's waste, as a share of what is spare, summed over the rows.
  double Waste() const;

 private:
  struct TightRow {
    int row = 0;
    int64_t spare = 0;
  };

  void SumSuffixes();
  bool CanFillFrom(size_t position) const;
  bool Descend();
  void Retreat();
  void Take(int item, int64_t count);
  bool IsDominated();

  const Model& model_;
  const LargerItems& larger_;
  Effort& effort_;
  Bin bin_;
  std::vector<int> items_;         // In the order in which they are tried.
  std::vector<int64_t> outside_;   // By item: the missing copies that the pattern does not hold.
  std::vector<TightRow> tight_;    // The rows of which the node has more than is spare.
  std::vector<int64_t> suffixes_;  // By position and tight row: the most that the items from there on use.
  Pattern pattern_;
  std::vector<size_t> positions_;  // Of the pattern's items.
  size_t next_ = 0;
  int required_ = kNoItem;
  bool started_ = false;
  bool done_ = false;
};

}  // namespace pgsim::fit
