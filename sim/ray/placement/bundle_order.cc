#include "sim/ray/placement/bundle_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace pgsim::sim {
namespace {

using Before = absl::FunctionRef<bool(int32_t, int32_t)>;

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t word = 0;
  for (size_t i = bytes.size(); i-- > 0;) word = (word << 8U) | static_cast<unsigned char>(bytes[i]);
  return word;
}

size_t MedianPosition(std::span<const int32_t> items, Before before) {
  const size_t low = 1;
  const size_t middle = items.size() / 2;
  const size_t high = items.size() - 1;
  const auto less = [&](size_t a, size_t b) { return before(items[a], items[b]); };
  if (less(low, middle)) {
    if (less(middle, high)) return middle;
    return less(low, high) ? high : low;
  }
  if (less(low, high)) return low;
  return less(middle, high) ? high : middle;
}

// Hoare's partition around a median of three. It swaps equal items too, which is what permutes them.
size_t Partition(std::span<int32_t> items, Before before) {
  std::swap(items[0], items[MedianPosition(items, before)]);
  for (size_t left = 1, right = items.size();; ++left) {
    while (before(items[left], items[0])) ++left;
    do {
      --right;
    } while (before(items[0], items[right]));
    if (left >= right) return left;
    std::swap(items[left], items[right]);
  }
}

void SplitIntoShortRuns(std::span<int32_t> items, int depth, Before before) {
  if (std::ssize(items) <= kLongestStableSort) return;
  if (depth == 0) {
    std::partial_sort(items.begin(), items.end(), items.end(), before);
    return;
  }
  const size_t cut = Partition(items, before);
  SplitIntoShortRuns(items.first(cut), depth - 1, before);
  SplitIntoShortRuns(items.subspan(cut), depth - 1, before);
}

// For each shape, its place in the order; shapes that differ only in labels share one.
std::vector<int32_t> RankShapes(const GroupRequest& group, std::span<const int32_t> resource_ranks) {
  using Key = absl::InlinedVector<std::pair<int32_t, Amount>, 3>;
  std::vector<Key> keys;
  for (const BundleShape& shape : group.shapes) {
    Key& key = keys.emplace_back();
    for (const Need& need : shape.demand) key.emplace_back(-resource_ranks[need.resource], need.amount);
    std::sort(key.rbegin(), key.rend());
  }
  std::vector<Key> sorted = keys;
  std::sort(sorted.begin(), sorted.end());
  std::vector<int32_t> ranks;
  ranks.reserve(keys.size());
  for (const Key& key : keys) {
    ranks.push_back(static_cast<int32_t>(sorted.end() - std::lower_bound(sorted.begin(), sorted.end(), key)));
  }
  return ranks;
}

}  // namespace

int64_t ResourceNameHash(std::string_view name) {
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995U;
  constexpr uint64_t kSeed = 0xc70f6907U;
  const auto fold = [](uint64_t x) { return x ^ (x >> 47U); };
  uint64_t hash = kSeed ^ (name.size() * kMultiplier);
  for (; name.size() >= 8; name.remove_prefix(8)) {
    hash = (hash ^ (fold(LittleEndian(name.substr(0, 8)) * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  if (!name.empty()) hash = (hash ^ LittleEndian(name)) * kMultiplier;
  return static_cast<int64_t>(fold(fold(hash) * kMultiplier));
}

void SortAsLibstdcxx(std::span<int32_t> items, Before before) {
  if (items.empty()) return;
  SplitIntoShortRuns(items, 2 * (static_cast<int>(std::bit_width(items.size())) - 1), before);
  for (size_t next = 1; next < items.size(); ++next) {
    for (size_t at = next; at > 0 && before(items[at], items[at - 1]); --at) {
      std::swap(items[at], items[at - 1]);
    }
  }
}

std::vector<int32_t> RankResources(const ResourceTable& table, std::span<const ResourceId> unknown,
                                   Chooser& chooser) {
  std::vector<ResourceId> order;
  for (ResourceId resource = kFirstCustom; resource < table.size(); ++resource) {
    if (std::find(unknown.begin(), unknown.end(), resource) == unknown.end()) order.push_back(resource);
  }
  std::sort(order.begin(), order.end(), [&](ResourceId a, ResourceId b) {
    return ResourceNameHash(table.name(a)) < ResourceNameHash(table.name(b));
  });
  for (const ResourceId resource : unknown) {
    const size_t position = ChoosePosition(chooser, ChoiceKind::kResourceOrder, resource, order.size() + 1);
    order.insert(order.begin() + static_cast<ptrdiff_t>(position), resource);
  }
  order.insert(order.begin(), kGpu);
  order.insert(order.end(), {kObjectStore, kMemory, kCpu});
  std::vector<int32_t> ranks(order.size());
  for (int32_t rank = 0; rank < std::ssize(order); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

void SortBundles(const GroupRequest& group, std::span<const int32_t> resource_ranks,
                 std::span<int32_t> bundles) {
  if (group.shapes.size() == 1) {
    SortAsLibstdcxx(bundles, [](int32_t, int32_t) { return false; });
    return;
  }
  const std::vector<int32_t> ranks = RankShapes(group, resource_ranks);
  SortAsLibstdcxx(bundles,
                  [&](int32_t a, int32_t b) { return ranks[group.shape_of[a]] < ranks[group.shape_of[b]]; });
}

}  // namespace pgsim::sim
