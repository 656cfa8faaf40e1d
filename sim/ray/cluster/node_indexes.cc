#include "sim/ray/cluster/node_indexes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostIndexes = 64;
// Building an index costs about this many scans.
constexpr int32_t kScansBeforeIndexing = 6;
// So that more questions than slots do not keep pushing each other out.
constexpr int64_t kIdleCallsBeforeEviction = 2000;

}  // namespace

struct NodeIndexes::Store {
  struct Slot {
    IndexKey key;
    std::unique_ptr<NodeIndex> index;
    int64_t last_used = 0;
  };
  struct Use {
    int32_t slot = kNone;
    int32_t scans = 0;
  };

  std::vector<Slot> slots;
  absl::flat_hash_map<IndexKey, Use> uses;
  int64_t clock = 0;
};

NodeIndexes::NodeIndexes(NodeId node_count) : node_count_(node_count) {}
NodeIndexes::NodeIndexes(const NodeIndexes& other)
    : node_count_(other.node_count_), indexing_(other.indexing_) {}
NodeIndexes::NodeIndexes(NodeIndexes&& other) noexcept = default;
NodeIndexes& NodeIndexes::operator=(NodeIndexes&& other) noexcept = default;
NodeIndexes::~NodeIndexes() = default;

NodeIndexes& NodeIndexes::operator=(const NodeIndexes& other) {
  if (this != &other) *this = NodeIndexes(other);
  return *this;
}

NodeIndex* NodeIndexes::Lookup(const IndexKey& key, bool is_required,
                               absl::FunctionRef<std::unique_ptr<NodeIndex>()> make) {
  if (store_ == nullptr) store_ = std::make_unique<Store>();
  ++store_->clock;
  Store::Use& use = store_->uses[key];
  if (use.slot == kNone) {
    if (!is_required && indexing_ != Indexing::kAlways && use.scans < kScansBeforeIndexing) {
      ++use.scans;
      return nullptr;
    }
    use.slot = VacateSlot(is_required);
    if (use.slot == kNone) return nullptr;
    marks_.resize(node_count_);
    std::unique_ptr<NodeIndex> index = make();
    index->marks_ = marks_.data();
    index->bit_ = uint64_t{1} << static_cast<unsigned>(use.slot);
    in_use_ |= index->bit_;
    store_->slots[use.slot] = {key, std::move(index)};
  }
  Store::Slot& slot = store_->slots[use.slot];
  slot.last_used = is_required ? INT64_MAX : store_->clock;
  return slot.index.get();
}

int32_t NodeIndexes::VacateSlot(bool is_required) {
  std::vector<Store::Slot>& slots = store_->slots;
  if (slots.size() < kMostIndexes) {
    slots.emplace_back();
    return static_cast<int32_t>(slots.size()) - 1;
  }
  const auto oldest = std::min_element(
      slots.begin(), slots.end(), [](const auto& a, const auto& b) { return a.last_used < b.last_used; });
  if (!is_required && store_->clock - oldest->last_used < kIdleCallsBeforeEviction) return kNone;
  oldest->index->CatchUp([](NodeId) {});
  store_->uses.erase(oldest->key);
  return static_cast<int32_t>(oldest - slots.begin());
}

void NodeIndexes::Mark(NodeId node) {
  uint64_t unaware = in_use_ & ~std::exchange(marks_[node], in_use_);
  for (; unaware != 0; unaware &= unaware - 1)
    store_->slots[std::countr_zero(unaware)].index->changed_.push_back(node);
}

}  // namespace pgsim::sim
