#include <algorithm>
#include <utility>

#include "sim/sizing/solver/model.h"

namespace pgsim::fit {

Packing::Packing(const Model& model) {
  for (const Item& item : model.items) missing.push_back(item.count());
  for (const NodeKind& type : model.types) idle.push_back(type.count());
}

void Packing::Add(Load load) {
  while (load.nodes > 0) {
    for (Copies& copies : load.pattern) copies.count = std::min(copies.count, missing[copies.item]);
    std::erase_if(load.pattern, [](const Copies& copies) { return copies.count == 0; });
    if (load.pattern.empty()) return;
    int64_t nodes = load.nodes;
    for (const Copies& copies : load.pattern) nodes = std::min(nodes, missing[copies.item] / copies.count);
    for (const Copies& copies : load.pattern) missing[copies.item] -= nodes * copies.count;
    idle[load.type] -= nodes;
    load.nodes -= nodes;
    loads.push_back({load.type, load.pattern, nodes});
  }
}

bool Packing::complete() const {
  return std::all_of(missing.begin(), missing.end(), [](int64_t count) { return count == 0; });
}

}  // namespace pgsim::fit
