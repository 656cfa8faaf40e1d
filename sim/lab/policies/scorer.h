// All that differs between packing policies: how much each likes one bundle on one node.
#pragma once

#include <limits>

#include "absl/container/inlined_vector.h"
#include "sim/lab/policies/node_sketch.h"

namespace pgsim::sim {

inline constexpr double kNoRoom = -std::numeric_limits<double>::infinity();

struct Move {
  const Demand& demand;
  const NodeSketch& before;
  const NodeSketch& after;
  double loss_before;  // Scorer::Loss(before).
};

struct ScorerTraits {
  bool picks_gpu = false;  // Whether a fraction is scored on each GPU with room, or only on the tightest.
  bool reads_gpu_classes = false;
  bool draws_lots = false;
};

class Scorer {
 public:
  explicit Scorer(ScorerTraits traits = {}) : traits_(traits) {}
  virtual ~Scorer() = default;

  const ScorerTraits& traits() const { return traits_; }

  // The highest wins. It must not depend on the order of the node's devices, which `check` takes as alike.
  virtual double Score(const Move& move) const = 0;
  // For scores that compare two states: how much of a node in this state will go to waste.
  virtual double Loss(const NodeSketch& /*node*/) const { return 0; }

 private:
  ScorerTraits traits_;
};

using GpuList = absl::InlinedVector<int32_t, 8>;

// The best score of the demand on the node, or kNoRoom. `loss` is the node's. If the scorer has GPUs to pick
// from, `best_gpus` gets those that attain the score, in ascending order.
double BestScore(const Scorer& scorer, const NodeSketch& node, double loss, const Demand& demand,
                 GpuList* best_gpus = nullptr);

}  // namespace pgsim::sim
