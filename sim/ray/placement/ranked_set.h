#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace pgsim::sim {

// A sorted set that also answers by position, which neither the standard's sets nor Abseil's do in less than
// linear time. It is a sorted list cut into short runs.
template <typename Key>
class RankedSet {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // The key must be absent.
  void Insert(const Key& key) {
    const size_t index = RunOf(key);
    Run& run = RunAt(index);
    run.insert(run.begin() + PositionIn(run, key), key);
    ++size_;
    if (run.size() <= kLongestRun) return;
    Run lower(run.begin(), run.begin() + kLongestRun / 2);
    run.erase(run.begin(), run.begin() + kLongestRun / 2);
    earlier_.insert(earlier_.begin() + index, std::move(lower));
  }

  // The key must be present.
  void Erase(const Key& key) {
    const size_t index = RunOf(key);
    Run& run = RunAt(index);
    run.erase(run.begin() + PositionIn(run, key));
    --size_;
    if (run.empty() && index < earlier_.size()) earlier_.erase(earlier_.begin() + index);
  }

  const Key& operator[](size_t position) const {
    for (const Run& run : earlier_) {
      if (position < run.size()) return run[position];
      position -= run.size();
    }
    return last_[position];
  }

  size_t CountBelow(const Key& key) const {
    const size_t index = RunOf(key);
    size_t count = PositionIn(index < earlier_.size() ? earlier_[index] : last_, key);
    for (size_t run = 0; run < index; ++run) count += earlier_[run].size();
    return count;
  }

  void Prefetch() const { __builtin_prefetch(last_.data() + last_.size() / 2); }

  void AppendTo(std::vector<Key>& keys) const {
    for (const Run& run : earlier_) keys.insert(keys.end(), run.begin(), run.end());
    keys.insert(keys.end(), last_.begin(), last_.end());
  }

 private:
  using Run = std::vector<Key>;
  static constexpr size_t kLongestRun = 512;

  // As std::partition_point, but with no branch to mispredict.
  template <typename Item, typename Predicate>
  static size_t CountLeading(const std::vector<Item>& items, const Predicate& holds) {
    if (items.empty()) return 0;
    size_t first = 0;
    for (size_t length = items.size(); length > 1; length -= length / 2)
      first += static_cast<size_t>(holds(items[first + length / 2 - 1])) * (length / 2);
    return first + static_cast<size_t>(holds(items[first]));
  }
  static size_t PositionIn(const Run& run, const Key& key) {
    return CountLeading(run, [&](const Key& other) { return other < key; });
  }
  size_t RunOf(const Key& key) const {
    return CountLeading(earlier_, [&](const Run& run) { return run.back() < key; });
  }
  Run& RunAt(size_t index) { return index < earlier_.size() ? earlier_[index] : last_; }

  std::vector<Run> earlier_;  // None is empty.
  Run last_;
  size_t size_ = 0;
};

}  // namespace pgsim::sim
