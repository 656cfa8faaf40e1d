#include "sim/lab/policies/baselines.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace pgsim::sim {
namespace {

// Amounts as shares of the most that any node has.
class Scale {
 public:
  explicit Scale(const Topology& topology) : largest_(topology.resources.size(), 1) {
    for (const NodeType& type : topology.types) {
      for (const Need& total : type.totals())
        largest_[total.resource] = std::max(largest_[total.resource], total.amount);
    }
  }

  Amount largest(ResourceId resource) const { return largest_[resource]; }
  double ShareOf(ResourceId resource, Amount amount) const {
    return static_cast<double>(amount) / static_cast<double>(largest_[resource]);
  }

 private:
  std::vector<Amount> largest_;
};

// From 100 down to 0 as the mean of the terms rises. The paper has terms for CPU and GPU; here each custom
// resource that the demand names has one too, so that other accelerators are packed as well.
template <typename Term>
double ScoreOfMean(const Demand& demand, const Term& term) {
  double sum = term(kCpu) + term(kGpu);
  int count = 2;
  for (const Need& need : demand) {
    if (need.resource < kFirstCustom) continue;
    sum += term(need.resource);
    ++count;
  }
  return std::floor(100 * (1 - sum / count));
}

class RandomScorer final : public Scorer {
 public:
  RandomScorer() : Scorer({.picks_gpu = true, .draws_lots = true}) {}

  double Score(const Move& /*move*/) const override { return 0; }
};

class DotProductScorer final : public Scorer {
 public:
  explicit DotProductScorer(const Topology& topology) : scale_(topology) {}

  double Score(const Move& move) const override {
    return ScoreOfMean(move.demand, [&](ResourceId resource) {
      return scale_.ShareOf(resource, move.before.Free(resource)) *
             scale_.ShareOf(resource, AmountIn(move.demand, resource));
    });
  }

 private:
  Scale scale_;
};

class BestFitScorer final : public Scorer {
 public:
  explicit BestFitScorer(const Topology& topology) : scale_(topology) {}

  double Score(const Move& move) const override {
    return ScoreOfMean(move.demand, [&](ResourceId resource) {
      return scale_.ShareOf(resource, move.after.Free(resource));
    });
  }

 private:
  Scale scale_;
};

class GpuClusteringScorer final : public Scorer {
 public:
  explicit GpuClusteringScorer(const Topology& topology)
      : Scorer({.reads_gpu_classes = true}), most_gpus_(Scale(topology).largest(kGpu)) {}

  double Score(const Move& move) const override {
    const GpuClasses own = GpuClassOf(move.demand);
    if (own == 0) return 0;
    const GpuClasses present = move.before.gpu_classes();
    const Amount base = present == own ? 75 : (present & own) != 0 ? 50 : present == 0 ? 25 : 0;
    const Amount fullness = 25 * (most_gpus_ - move.before.Free(kGpu)) / most_gpus_;
    return static_cast<double>(base + fullness);
  }

 private:
  Amount most_gpus_;
};

class GpuPackingScorer final : public Scorer {
 public:
  double Score(const Move& move) const override {
    if (AmountIn(move.demand, kGpu) == 0) return 0;
    const std::span<const Amount> before = move.before.gpus();
    const std::span<const Amount> after = move.after.gpus();
    const int64_t untouched = std::count(before.begin(), before.end(), kUnit);
    if (untouched == std::ssize(before)) return static_cast<double>(33 - untouched);
    const int64_t opened = untouched - std::count(after.begin(), after.end(), kUnit);
    if (opened > 0) return static_cast<double>(50 - opened);
    const Amount tenths_free =
        *std::mismatch(before.begin(), before.end(), after.begin()).first / (kUnit / 10);
    return static_cast<double>(100 - tenths_free);
  }
};

}  // namespace

std::unique_ptr<Scorer> MakeRandom(const Topology& /*topology*/, const Mix& /*mix*/) {
  return std::make_unique<RandomScorer>();
}

std::unique_ptr<Scorer> MakeDotProduct(const Topology& topology, const Mix& /*mix*/) {
  return std::make_unique<DotProductScorer>(topology);
}

std::unique_ptr<Scorer> MakeGpuClustering(const Topology& topology, const Mix& /*mix*/) {
  return std::make_unique<GpuClusteringScorer>(topology);
}

std::unique_ptr<Scorer> MakeGpuPacking(const Topology& /*topology*/, const Mix& /*mix*/) {
  return std::make_unique<GpuPackingScorer>();
}

std::unique_ptr<Scorer> MakeBestFit(const Topology& topology, const Mix& /*mix*/) {
  return std::make_unique<BestFitScorer>(topology);
}

}  // namespace pgsim::sim
