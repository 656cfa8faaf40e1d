#include "sim/policies/fgd.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace pgsim::sim {
namespace {

class FgdScorer final : public Scorer {
 public:
  FgdScorer(const Topology& topology, const Mix& mix) : Scorer({.picks_gpu = true}) {
    const std::vector<TypicalShape> typical = TypicalShapes(mix);
    double kept = 0;
    for (const TypicalShape& shape : typical) kept += static_cast<double>(shape.count);
    for (TypeId type = 0; type < std::ssize(topology.types); ++type) {
      std::vector<Weighted>& admitted = admitted_.emplace_back();
      for (const TypicalShape& shape : typical) {
        if (shape.gpus > 0 && (shape.filter == kAnyNode || topology.filters[shape.filter].admits[type]))
          admitted.push_back({shape, static_cast<double>(shape.count) / kept});
      }
    }
  }

  double Score(const Move& move) const override {
    const double gain = (move.loss_before - Loss(move.after)) / kUnit;
    return std::floor(100 / (1 + std::exp(-gain)));
  }

  double Loss(const NodeSketch& node) const override {
    double usable = 0;
    for (const auto& [shape, weight] : admitted_[node.type()]) {
      if (shape.cpu > node.Free(kCpu)) continue;
      Amount count = 0;
      Amount sum = 0;
      for (const Amount free : node.gpus()) {
        count += free >= shape.per_gpu ? 1 : 0;
        sum += free >= shape.per_gpu ? free : 0;
      }
      if (count >= shape.gpus) usable += weight * static_cast<double>(sum);
    }
    return static_cast<double>(node.Free(kGpu)) - usable;
  }

 private:
  struct Weighted {
    TypicalShape shape;
    double weight;
  };

  std::vector<std::vector<Weighted>> admitted_;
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
