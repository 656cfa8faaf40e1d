#include "sim/sizing/solver/bin.h"

#include <utility>

#include "sim/sizing/solver/device_packing.h"

namespace pgsim::fit {

void Bin::Open(int type) {
  if (type_ != nullptr) {
    for (const Use& use : type_->capacity) free_[use.row] = model_.default_capacity[use.row];
  }
  type_ = &model_.types[type];
  for (const Use& use : type_->capacity) free_[use.row] = use.value;
}

void Bin::AddPieces(int item, int64_t count) {
  const auto before = [](const Pieces& a, const Pieces& b) {
    return std::pair(a.row, b.size) < std::pair(b.row, a.size);
  };
  for (const Pieces& added : model_.items[item].pieces) {
    auto held = std::lower_bound(pieces_.begin(), pieces_.end(), added, before);
    if (held == pieces_.end() || before(added, *held))
      held = pieces_.insert(held, {added.row, added.size, 0});
    held->count += added.count * count;
    if (held->count == 0) pieces_.erase(held);
  }
}

int64_t Bin::DeviceRoom(int item, int64_t limit) {
  int64_t fitting = 0;
  for (int64_t trial = limit; fitting < limit; trial = (fitting + limit + 1) / 2) {
    AddPieces(item, trial);
    if (DevicesSuffice()) {
      fitting = trial;
    } else {
      limit = trial - 1;
    }
    AddPieces(item, -trial);
  }
  return fitting;
}

// The pooled rows already rule out pieces of a resource that the node lacks.
bool Bin::DevicesSuffice() {
  for (const Devices& devices : type_->devices) {
    const auto in_row = [&](const Pieces& pieces) { return pieces.row == devices.resource; };
    const auto first = std::find_if(pieces_.begin(), pieces_.end(), in_row);
    const auto last = std::find_if_not(first, pieces_.end(), in_row);
    if (first != last && !PackDevices({first, last}, devices.free, effort_)) return false;
  }
  return true;
}

}  // namespace pgsim::fit
