#include "sim/lab/policies/scorer.h"

#include <algorithm>

namespace pgsim::sim {

double BestScore(const Scorer& scorer, const NodeSketch& node, double loss, const Demand& demand,
                 GpuList* best_gpus) {
  if (!node.Fits(demand)) return kNoRoom;
  const auto score_on = [&](int32_t gpu) {
    NodeSketch after = node;
    after.Take(demand, gpu);
    return scorer.Score({demand, node, after, loss});
  };
  const Amount amount = AmountIn(demand, kGpu);
  if (!scorer.traits().picks_gpu || amount == 0 || amount >= kUnit) return score_on(kNone);

  const std::span<const Amount> gpus = node.gpus();
  double best = kNoRoom;
  for (int32_t gpu = 0; gpu < std::ssize(gpus); ++gpu) {
    if (gpus[gpu] < amount) continue;
    const auto first_alike =
        static_cast<int32_t>(std::find(gpus.begin(), gpus.end(), gpus[gpu]) - gpus.begin());
    if (first_alike < gpu) {
      if (best_gpus != nullptr && std::count(best_gpus->begin(), best_gpus->end(), first_alike) > 0)
        best_gpus->push_back(gpu);
      continue;
    }
    const double score = score_on(gpu);
    if (best_gpus != nullptr && score > best) best_gpus->clear();
    if (best_gpus != nullptr && score >= best) best_gpus->push_back(gpu);
    best = std::max(best, score);
  }
  return best;
}

}  // namespace pgsim::sim
