#pragma once

#include <algorithm>
#include <cstddef>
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
    if (runs_.empty()) runs_.emplace_back();
    const auto run = runs_.begin() + RunOf(key);
    run->insert(std::lower_bound(run->begin(), run->end(), key), key);
    ++size_;
    if (run->size() <= kLongestRun) return;
    Run upper(run->begin() + kLongestRun / 2, run->end());
    run->resize(kLongestRun / 2);
    runs_.insert(run + 1, std::move(upper));
  }

  // The key must be present.
  void Erase(const Key& key) {
    const auto run = runs_.begin() + RunOf(key);
    run->erase(std::lower_bound(run->begin(), run->end(), key));
    --size_;
    if (run->empty() && runs_.size() > 1) runs_.erase(run);
  }

  const Key& operator[](size_t position) const {
    auto run = runs_.begin();
    for (; position >= run->size(); ++run) position -= run->size();
    return (*run)[position];
  }

  size_t CountBelow(const Key& key) const {
    if (empty()) return 0;
    const auto run = runs_.begin() + RunOf(key);
    size_t count = std::lower_bound(run->begin(), run->end(), key) - run->begin();
    for (auto earlier = runs_.begin(); earlier != run; ++earlier) count += earlier->size();
    return count;
  }

  void AppendTo(std::vector<Key>& keys) const {
    for (const Run& run : runs_) keys.insert(keys.end(), run.begin(), run.end());
  }

 private:
  using Run = std::vector<Key>;
  static constexpr size_t kLongestRun = 512;

  ptrdiff_t RunOf(const Key& key) const {
    const auto ends_before = [&](const Run& run) { return run.back() < key; };
    return std::partition_point(runs_.begin(), runs_.end() - 1, ends_before) - runs_.begin();
  }

  // Only a lone run may be empty.
  std::vector<Run> runs_;
  size_t size_ = 0;
};

}  // namespace pgsim::sim
