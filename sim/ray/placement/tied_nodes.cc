#include "sim/ray/placement/tied_nodes.h"

#include <algorithm>

namespace pgsim::sim {
namespace {

// Up to this many nodes a set, sorting them is quicker than bisecting.
constexpr size_t kMostMergedPerSet = 32;

}  // namespace

void TiedNodes::Clear() {
  best_ = kNoScore;
  offers_.erase(offers_.begin(), offers_.end());
  merged_.clear();
}

size_t TiedNodes::Close() {
  offers_.erase(std::remove_if(offers_.begin(), offers_.end(),
                               [&](const Entry& entry) { return entry.score < floor(); }),
                offers_.end());
  if (offers_.empty() || offers_[0].set == nullptr) return offers_.size();
  size_t count = 0;
  for (const Entry& entry : offers_) count += entry.set->size();
  if (offers_.size() > 1 && count <= kMostMergedPerSet * offers_.size()) {
    for (const Entry& entry : offers_) entry.set->AppendTo(merged_);
    std::sort(merged_.begin(), merged_.end());
  }
  return count;
}

NodeId TiedNodes::operator[](size_t position) const {
  if (offers_[0].set == nullptr) return offers_[position].node;
  if (offers_.size() == 1) return (*offers_[0].set)[position];
  if (!merged_.empty()) return merged_[position];
  // The last id that has no more than `position` of the nodes below it.
  NodeId low{0};
  NodeId high{0};
  for (const Entry& entry : offers_) high = std::max(high, (*entry.set)[entry.set->size() - 1]);
  while (low < high) {
    const NodeId middle = high - (high - low) / 2;
    size_t below = 0;
    for (const Entry& entry : offers_) below += entry.set->CountBelow(middle);
    if (below <= position) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace pgsim::sim
