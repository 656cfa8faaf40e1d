// How the autoscaler fills one node with requests, and how it ranks the nodes so filled.
// Amounts are plain doubles here, as they are in Ray's autoscaler: the rounding is observable.
#pragma once

#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/labels.h"

namespace pgsim::sim::packing {

// A resource is the rank of its name in alphabetical order, since Ray breaks ties by name.
using Amounts = absl::InlinedVector<std::pair<int, double>, 3>;

// Equal requests, next to each other in the order of packing.
struct RequestBatch {
  Amounts amounts;
  const std::vector<Selector>* selectors = nullptr;
  int64_t left = 0;
};

// The requests of one group, or all tasks and actors.
struct Backlog {
  std::vector<RequestBatch> batches;
  bool one_per_node = false;
};

struct BinStock {
  int resource = 0;
  double total = 0;
  double free = 0;
  bool is_gpu = false;
  bool is_scored = false;
  bool is_requested = false;
};

// A node, with all that this round has assigned to it.
struct PlannedNode {
  absl::InlinedVector<BinStock, 6> stocks;
  const Labels* labels = nullptr;
  int selector_rank = 0;  // Of the first request here that has selectors; a fallback ranks lower.
};

// Larger is better.
struct Score {
  int selector_rank = 0;
  bool spares_gpus = false;
  int resources_requested = 0;
  double least_use = 0;
  double mean_use = 0;

  friend auto operator<=>(const Score&, const Score&) = default;
};

struct TypeShare {
  int batch = 0;
  int64_t count = 0;
};
using TypeShares = absl::InlinedVector<TypeShare, 2>;

// What would come of choosing a node.
struct Trial {
  PlannedNode filled;
  TypeShares shares;
  Score score;
};

// Whether the node has room for any one of the requests left.
bool TakesAny(const PlannedNode& bin, const Backlog& backlog);

// Takes every request that fits, in order.
//
// Ray represents all the nodes it adds for one type's minimum by a single object, so trying each of
// those `copies` piles the same requests onto it again. The best pass decides the shares and the
// score, and the chosen node keeps the whole pile.
Trial Try(const PlannedNode& bin, int copies, const Backlog& backlog);

// Whether trying a lone node again would give the same result, now that fewer requests are left.
bool StillHolds(const Trial& trial, const Backlog& backlog);

}  // namespace pgsim::sim::packing
