#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// Where a search stands: the items still missing and the nodes still idle. It remembers the remainders that
// do not fit, however they were reached.
class Remainder {
 public:
  explicit Remainder(const Model& model) : model_(model), packing_(model) {}

  // Becomes what `packing` leaves to do, and forgets nothing.
  void Reset(const Packing& packing);

  // Fills one idle node with missing items.
  void Push(const Load& load);
  void Pop();

  // True if a total falls short, if an item has nowhere left to go, or if this remainder was marked.
  bool IsDead() const;
  void MarkDead();

  const Packing& packing() const { return packing_; }
  int64_t missing(int item) const { return packing_.missing[item]; }
  int64_t idle(int type) const { return packing_.idle[type]; }
  // By row: what the idle nodes have beyond what the missing items use.
  const std::vector<Wide>& spare() const { return spare_; }

 private:
  void AddNodes(int type, int64_t nodes);
  void AddCopies(int item, int64_t count);
  std::u32string Key() const;

  const Model& model_;
  Packing packing_;
  std::vector<Wide> spare_;
  // Whole keys, not their hashes, so that a collision cannot fake a refutation.
  std::unordered_set<std::u32string> dead_;
};

}  // namespace pgsim::fit
