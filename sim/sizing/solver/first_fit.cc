#include <algorithm>
#include <utility>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

Pattern FillGreedily(const std::vector<int>& items, const std::vector<int64_t>& missing, Bin& bin) {
  Pattern pattern;
  for (const int item : items) {
    const int64_t count = missing[item] == 0 ? 0 : bin.Room(item, missing[item]);
    if (count == 0) continue;
    bin.Add(item, count);
    pattern.push_back({item, count});
  }
  for (const Copies& copies : pattern) bin.Remove(copies.item, copies.count);
  return pattern;
}

}  // namespace

void FirstFit(const Model& model, Effort& effort, Packing& packing) {
  // Nodes that can hold few kinds of item go first, which saves the others for what only they can hold.
  std::vector<std::pair<size_t, int>> order;
  order.reserve(model.types.size());
  for (int type = 0; type < std::ssize(model.types); ++type)
    order.emplace_back(model.types[type].items.size(), type);
  std::sort(order.begin(), order.end());

  Bin bin(model, effort);
  for (const auto& [kinds, type] : order) {
    bin.Open(type);
    while (packing.idle[type] > 0 && effort.Spend(static_cast<int64_t>(kinds))) {
      Pattern pattern = FillGreedily(model.types[type].items, packing.missing, bin);
      if (pattern.empty()) break;
      int64_t nodes = packing.idle[type];
      for (const Copies& copies : pattern)
        nodes = std::min(nodes, packing.missing[copies.item] / copies.count);
      packing.Add({type, std::move(pattern), nodes});
    }
  }
}

}  // namespace pgsim::fit
