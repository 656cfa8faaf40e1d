// Indexes over a cluster's nodes, which spare a question a scan of them all. An index only ever gives the
// scan's answer, so none is part of the state: a copy of the cluster starts without any.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "sim/ray/cluster/ids.h"

namespace pgsim::sim {

class NodeIndex {
 public:
  virtual ~NodeIndex() = default;

  // Calls `visit` once for each node that has changed since the last call.
  template <typename Visitor>
  void CatchUp(const Visitor& visit) {
    for (const NodeId node : changed_) {
      marks_[node] &= ~bit_;
      visit(node);
    }
    changed_.clear();
  }

 private:
  friend class NodeIndexes;

  std::vector<NodeId> changed_;
  uint64_t* marks_ = nullptr;
  uint64_t bit_ = 0;
};

// Each kind is one subclass of NodeIndex.
enum class IndexKind : uint8_t { kFreeAmounts, kRoomWatch, kWorkNodes, kUpNodes, kPolicyScores };

// Its kind, and then whatever tells indexes of that kind apart.
using IndexKey = absl::InlinedVector<int64_t, 10>;

// Tests compare the first two; they never differ in results.
enum class Indexing : uint8_t { kNever, kAlways, kWhenItPays };

class NodeIndexes {
 public:
  explicit NodeIndexes(NodeId node_count);
  NodeIndexes(const NodeIndexes& other);
  NodeIndexes(NodeIndexes&& other) noexcept;
  NodeIndexes& operator=(const NodeIndexes& other);
  NodeIndexes& operator=(NodeIndexes&& other) noexcept;
  ~NodeIndexes();

  void set_indexing(Indexing indexing) { indexing_ = indexing; }
  // Whether a scan of this many nodes is too long to prefer to an index.
  bool IsLongScan(int64_t nodes) const {
    return indexing_ == Indexing::kWhenItPays ? nodes > kLongestCheapScan : indexing_ == Indexing::kAlways;
  }

  // The index of that key, made by `make` if need be; null while scans are cheaper than building it.
  // `make` must use no index. The caller must let the result catch up; it outlasts the next few calls.
  template <typename Make>
  auto* Find(const IndexKey& key, const Make& make) {
    return Get(key, make, false);
  }
  // The same, for one of the few that are always built and always kept.
  template <typename Make>
  auto& Require(const IndexKey& key, const Make& make) {
    return *Get(key, make, true);
  }

  void NoteChange(NodeId node) {
    if (!marks_.empty() && marks_[node] != in_use_) Mark(node);
  }
  // A number that no earlier call has given while the present indexes lived.
  int64_t NewToken() { return ++tokens_; }

 private:
  static constexpr int64_t kLongestCheapScan = 48;

  struct Store;

  template <typename Make>
  auto* Get(const IndexKey& key, const Make& make, bool is_required) {
    using Index = typename decltype(make())::element_type;
    return static_cast<Index*>(
        Lookup(key, is_required, [&]() -> std::unique_ptr<NodeIndex> { return make(); }));
  }
  NodeIndex* Lookup(const IndexKey& key, bool is_required,
                    absl::FunctionRef<std::unique_ptr<NodeIndex>()> make);
  int32_t VacateSlot(bool is_required);
  void Mark(NodeId node);

  NodeId node_count_;
  Indexing indexing_ = Indexing::kWhenItPays;
  int64_t tokens_ = 0;
  std::unique_ptr<Store> store_;
  // For each node, a bit for each index that has yet to hear of its last change.
  std::vector<uint64_t> marks_;
  uint64_t in_use_ = 0;
};

}  // namespace pgsim::sim
