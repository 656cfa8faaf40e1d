// The slow, obvious twin of the fit library, and small random problems on which to compare the two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {

// Tries every node for every bundle, and every device for every piece of it.
class BruteForce {
 public:
  static bool Fits(const Problem& problem) { return BruteForce(problem).PlaceFrom(0); }

 private:
  explicit BruteForce(const Problem& problem) : problem_(problem), node_of_(problem.bundles.size()) {
    for (const Node& node : problem.nodes) {
      auto& pools = free_.emplace_back(problem.resources.size());
      for (const auto& [resource, value] : node.free) {
        pools[resource] = IsPooled(resource) ? std::vector{value} : std::vector(value / kUnit, kUnit);
      }
      for (const Devices& devices : node.devices) pools[devices.resource] = devices.free;
    }
  }

  bool IsPooled(int resource) const { return problem_.resources[resource] == ResourceKind::kPooled; }

  bool Allowed(size_t index, int node) const {
    const BundleToPlace& bundle = problem_.bundles[index];
    for (size_t other = 0; other < index; ++other) {
      if (problem_.bundles[other].group != bundle.group) continue;
      if (problem_.groups[bundle.group] == (node_of_[other] == node ? Rule::kDistinctNodes : Rule::kSameNode))
        return false;
    }
    if (bundle.node_set == kAnyNode) return true;
    const std::vector<int>& set = problem_.node_sets[bundle.node_set];
    return std::find(set.begin(), set.end(), node) != set.end();
  }

  bool PlaceFrom(size_t index) {
    if (index == problem_.bundles.size()) return true;
    std::vector<ResourceAmount> pieces;
    for (const auto& [resource, value] : problem_.bundles[index].amounts) {
      const int64_t largest = IsPooled(resource) ? value : kUnit;
      for (int64_t left = value; left > 0; left -= largest)
        pieces.push_back({resource, std::min(left, largest)});
    }
    for (int node = 0; node < std::ssize(problem_.nodes); ++node) {
      node_of_[index] = node;
      if (Allowed(index, node) && TakeFrom(index, pieces, 0)) return true;
    }
    return false;
  }

  bool TakeFrom(size_t index, const std::vector<ResourceAmount>& pieces, size_t next) {
    if (next == pieces.size()) return PlaceFrom(index + 1);
    std::vector<int64_t>& pools = free_[node_of_[index]][pieces[next].resource];
    for (auto pool = pools.begin(); pool != pools.end(); ++pool) {
      const bool tried_its_equal = std::find(pools.begin(), pool, *pool) != pool;
      if (*pool < pieces[next].value || tried_its_equal) continue;
      *pool -= pieces[next].value;
      if (TakeFrom(index, pieces, next + 1)) return true;
      *pool += pieces[next].value;
    }
    return false;
  }

  const Problem& problem_;
  std::vector<int> node_of_;
  std::vector<std::vector<std::vector<int64_t>>> free_;  // By node, resource and device.
};

// Up to 4 nodes and 9 bundles, with devices, labels, every rule, and memory that differs by single bytes.
class SmallGenerator {
 public:
  explicit SmallGenerator(uint64_t seed) : random_(seed) {}

  // Adds bundles until they no longer fit, and half the time takes the last one back.
  Problem Next() {
    Problem problem{.resources = {ResourceKind::kPooled, ResourceKind::kPerDevice, ResourceKind::kPooled,
                                  ResourceKind::kPerDevice}};
    for (int64_t n = 1 + Below(4); n > 0; --n) {
      problem.nodes.push_back(!problem.nodes.empty() && Below(3) == 0 ? problem.nodes.back() : RandomNode());
    }
    problem.node_sets.resize(2);
    for (std::vector<int>& set : problem.node_sets) {
      for (int node = 0; node < std::ssize(problem.nodes); ++node) {
        if (Below(3) != 0) set.push_back(node);
      }
    }
    for (int64_t n = 1 + Below(4); n > 0; --n) {
      problem.groups.push_back(Pick({Rule::kAny, Rule::kAny, Rule::kSameNode, Rule::kDistinctNodes}));
    }
    while (problem.bundles.size() < 9 && BruteForce::Fits(problem)) {
      problem.bundles.push_back(!problem.bundles.empty() && Below(2) == 0 ? problem.bundles.back()
                                                                          : RandomBundle());
      problem.bundles.back().group = static_cast<int>(Below(std::ssize(problem.groups)));
    }
    if (Below(2) == 0) problem.bundles.pop_back();
    return problem;
  }

 private:
  static constexpr int64_t kSomeMemory = (int64_t{1} << 36) * kUnit;

  int64_t Below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }

  template <typename T>
  T Pick(std::initializer_list<T> options) {
    return options.begin()[Below(std::ssize(options))];
  }

  Node RandomNode() {
    Node node{{{2, (3 + Below(4)) * kSomeMemory + Below(3) * kUnit},
               {0, (6 + Below(8)) * kUnit},
               {3, Below(3) * kUnit}}};
    if (Below(2) == 0) {
      node.free.push_back({1, Below(4) * kUnit});
    } else {
      node.devices.push_back({1, {Pick({0, 4000, 10000}), Pick({7500, 10000}), Pick({3000, 9999, 10000})}});
    }
    return node;
  }

  BundleToPlace RandomBundle() {
    BundleToPlace bundle{
        .amounts = {{1, Pick({0, 0, 2500, 3000, 4000, 6000, 7000, 10000, 15000})}, {0, Below(7) * kUnit}}};
    if (Below(2) == 0) bundle.amounts.push_back({2, (1 + Below(3)) * kSomeMemory + Below(2) * kUnit});
    if (Below(6) == 0) bundle.amounts.push_back({3, Pick({5000, 10000})});
    if (Below(4) == 0) bundle.node_set = static_cast<int>(Below(2));
    return bundle;
  }

  std::mt19937_64 random_;
};

}  // namespace pgsim::fit
