#include "sim/lab/policies/fgd.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

namespace pgsim::sim {
namespace {

// Sums are whole numbers, so that a move that changes nothing on paper changes nothing here.
class FgdScorer final : public Scorer {
 public:
  FgdScorer(const Topology& topology, const Mix& mix) : Scorer({.picks_gpu = true}) {
    std::vector<TypicalShape> typical = TypicalShapes(mix);
    std::stable_sort(typical.begin(), typical.end(), [](const TypicalShape& a, const TypicalShape& b) {
      return std::tuple{-a.per_gpu, a.gpus, a.cpu} < std::tuple{-b.per_gpu, b.gpus, b.cpu};
    });
    for (const TypicalShape& shape : typical) all_ += shape.count;
    for (TypeId type{0}; type < std::ssize(topology.types); ++type) {
      std::vector<SameShare>& admitted = admitted_.emplace_back();
      for (const TypicalShape& shape : typical) {
        if (shape.gpus == 0 || !topology.AdmitsType(shape.filter, type)) continue;
        Add(shape, admitted);
      }
    }
  }

  double Score(const Move& move) const override {
    const double gain =
        (move.loss_before - Loss(move.after)) / static_cast<double>(kUnit * std::max<int64_t>(all_, 1));
    return std::floor(100 / (1 + std::exp(-gain)));
  }

  // Summed over the typical bundles: the free GPU that each could not use.
  double Loss(const NodeSketch& node) const override {
    Amount with_room = 0;
    absl::InlinedVector<Amount, 8> gaps;
    for (const Amount free : node.gpus()) {
      with_room += free == kUnit ? 1 : 0;
      if (free > 0 && free < kUnit) gaps.push_back(free);
    }
    std::sort(gaps.begin(), gaps.end());
    const Amount cpu = node.Free(kCpu);
    Amount room = with_room * kUnit;
    Amount loss = node.Free(kGpu) * all_;
    for (const SameShare& share : admitted_[node.type()]) {
      for (; !gaps.empty() && gaps.back() >= share.per_gpu; gaps.pop_back()) {
        room += gaps.back();
        ++with_room;
      }
      if (with_room >= share.gpus) loss -= room * share.CountWithin(cpu);
    }
    return static_cast<double>(loss);
  }

 private:
  // The typical shapes that differ only in CPU.
  struct SameShare {
    Amount per_gpu = 0;
    Amount gpus = 0;
    // For each, in ascending order: its CPU, and how many bundles need no more.
    std::vector<std::pair<Amount, int64_t>> within;

    int64_t CountWithin(Amount cpu) const {
      if (cpu >= within.back().first) return within.back().second;
      const auto beyond = std::partition_point(within.begin(), within.end(),
                                               [&](const auto& one) { return one.first <= cpu; });
      return beyond == within.begin() ? 0 : std::prev(beyond)->second;
    }
  };

  static void Add(const TypicalShape& shape, std::vector<SameShare>& shares) {
    if (shares.empty() || shares.back().per_gpu != shape.per_gpu || shares.back().gpus != shape.gpus)
      shares.push_back({shape.per_gpu, shape.gpus});
    auto& within = shares.back().within;
    within.emplace_back(shape.cpu, shape.count + (within.empty() ? 0 : within.back().second));
  }

  int64_t all_ = 0;
  // For each type, the largest share of a GPU first.
  std::vector<std::vector<SameShare>> admitted_;
};

}  // namespace

std::vector<TypicalShape> TypicalShapes(const Mix& mix) {
  std::map<std::tuple<Amount, Amount, Amount, FilterId>, int64_t, std::greater<>> counts;
  int64_t all = 0;
  for (const auto& [shape, count] : mix) {
    const Amount gpu = AmountIn(shape.demand, kGpu);
    counts[{AmountIn(shape.demand, kCpu), std::min(gpu, kUnit), (gpu + kUnit - 1) / kUnit, shape.filter}] +=
        count;
    all += count;
  }
  std::vector<TypicalShape> shapes;
  for (const auto& [key, count] : counts) {
    const auto& [cpu, per_gpu, gpus, filter] = key;
    shapes.push_back({cpu, per_gpu, gpus, filter, count});
  }
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](const TypicalShape& a, const TypicalShape& b) { return a.count > b.count; });
  size_t size = 0;
  for (int64_t kept = 0; 100 * kept < 95 * all; ++size) kept += shapes[size].count;
  shapes.resize(size);
  return shapes;
}

std::unique_ptr<Scorer> MakeFgd(const Topology& topology, const Mix& mix) {
  return std::make_unique<FgdScorer>(topology, mix);
}

}  // namespace pgsim::sim
