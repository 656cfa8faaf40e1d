#include <algorithm>
#include <vector>

#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {

bool ExceedsBounds(const Model& model) {
  std::vector<Wide> spare(model.default_capacity.size());
  for (const Item& item : model.items) {
    if (item.slots < item.count()) return true;
    for (const Use& use : item.uses) spare[use.row] -= Wide{use.value} * item.count();
  }
  int64_t usable_nodes = 0;
  for (const NodeKind& type : model.types) {
    if (type.items.empty()) continue;
    usable_nodes += type.count();
    for (const Use& use : type.capacity) spare[use.row] += Wide{use.value} * type.count();
  }
  for (size_t row = 0; row < spare.size(); ++row) {
    if (spare[row] + Wide{model.default_capacity[row]} * usable_nodes < 0) return true;
  }
  return false;
}

}  // namespace pgsim::fit
