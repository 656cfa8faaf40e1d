#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/sizing/solver/effort.h"
#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

// One node being filled. Every heuristic and the pricing learn what fits on a node from here alone.
class Bin {
 public:
  Bin(const Model& model, Effort& effort) : model_(model), effort_(effort), free_(model.default_capacity) {}

  // Becomes an empty node of `type`. Whatever was added must have been removed.
  void Open(int type);

  // How many more copies fit, up to `limit`.
  int64_t Room(int item, int64_t limit) {
    const int64_t room = PooledRoom(item, limit);
    return room == 0 || model_.items[item].pieces.empty() ? room : DeviceRoom(item, room);
  }

  // An upper bound on Room that treats each node's devices as one pool.
  int64_t PooledRoom(int item, int64_t limit) const {
    for (const Use& use : model_.items[item].uses) {
      if (free_[use.row] < use.value) return 0;
      if (limit > 1) limit = std::min(limit, free_[use.row] / use.value);
    }
    return limit;
  }

  void Add(int item, int64_t count) {
    for (const Use& use : model_.items[item].uses) free_[use.row] -= use.value * count;
    if (!model_.items[item].pieces.empty()) AddPieces(item, count);
  }

  void Remove(int item, int64_t count) { Add(item, -count); }

  int64_t free(int row) const { return free_[row]; }

 private:
  void AddPieces(int item, int64_t count);
  int64_t DeviceRoom(int item, int64_t limit);
  bool DevicesSuffice();

  const Model& model_;
  Effort& effort_;
  const NodeKind* type_ = nullptr;
  std::vector<int64_t> free_;   // By row.
  std::vector<Pieces> pieces_;  // By row, then by descending size.
};

}  // namespace pgsim::fit
