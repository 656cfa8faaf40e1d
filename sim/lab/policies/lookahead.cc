#include "sim/lab/policies/lookahead.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "sim/lab/policies/baselines.h"
#include "sim/lab/policies/lookahead_fillings.h"

namespace pgsim::sim {
namespace {

// A node that wastes all its GPUs counts e^-512, which a double still holds. Results hardly change between
// 40 and 70 for one GPU.
constexpr double kMostPenaltyPerNode = 512;
constexpr double kMostPenaltyPerGpu = 64;
constexpr size_t kMostNodeKinds = 16;

constexpr int kMostFittingRounds = 30;
constexpr double kCloseEnough = 0.005;
constexpr double kFirstStride = 0.4;
constexpr double kMomentum = 0.5;
// Pulls log weights back to 0. Without it, that of a shape that cannot all be placed would grow for ever.
constexpr double kPull = 0.01;

// The nodes that admit the same shapes.
struct NodeKind {
  std::vector<Piece> pieces;
  std::vector<int32_t> piece_of;  // For each shape; kNone if it is not admitted.
  std::vector<GridNode> idle_nodes;
  int most_gpus = 0;
};

class LookaheadScorer final : public Scorer {
 public:
  LookaheadScorer(const Topology& topology, LookaheadGrid grid)
      : Scorer({.picks_gpu = true}), grid_(std::move(grid)) {
    if (!SortIntoKinds(topology, true)) SortIntoKinds(topology, false);
    for (const NodeKind& kind : kinds_)
      penalty_ = std::min(penalty_, kMostPenaltyPerNode / std::max(1, kind.most_gpus));
    const std::vector<double> log_weights = FitLogWeights();
    for (const NodeKind& kind : kinds_) tables_.emplace_back(FillingsOf(kind, WeightsOf(log_weights)));
  }

  double Score(const Move& move) const override { return move.loss_before - Loss(move.after); }

  double Loss(const NodeSketch& node) const override {
    return -tables_[kind_of_[node.type()]].LogWays(grid_.NodeOf(node));
  }

 private:
  // False if selectors make too many kinds.
  bool SortIntoKinds(const Topology& topology, bool heeds_selectors) {
    kinds_.clear();
    kind_of_.clear();
    std::vector<double> counts(topology.types.size());
    for (const NodeInfo& node : topology.nodes) ++counts[node.type];
    std::map<std::vector<bool>, int32_t> kind_by_admitted;
    for (TypeId type{0}; type < std::ssize(topology.types); ++type) {
      std::vector<bool> admitted;
      for (const GridShape& shape : grid_.shapes())
        admitted.push_back(!heeds_selectors || topology.AdmitsType(shape.filter, type));
      const auto [entry, is_new] = kind_by_admitted.try_emplace(admitted, kinds_.size());
      if (is_new) kinds_.push_back(KindAdmitting(admitted));
      if (kinds_.size() > kMostNodeKinds) return false;
      kind_of_.push_back(entry->second);
      NodeKind& kind = kinds_[entry->second];
      GridNode& idle = kind.idle_nodes.emplace_back(grid_.NodeOf(NodeSketch(topology, type)));
      idle.copies *= counts[type];
      kind.most_gpus = std::max(kind.most_gpus, idle.untouched);
    }
    return true;
  }

  NodeKind KindAdmitting(const std::vector<bool>& admitted) const {
    NodeKind kind;
    for (size_t index = 0; index < admitted.size(); ++index) {
      const GridShape& shape = grid_.shapes()[index];
      const bool is_like_last =
          !kind.pieces.empty() && kind.pieces.back().gpu == shape.gpu && kind.pieces.back().cpu == shape.cpu;
      if (admitted[index] && !is_like_last) kind.pieces.push_back({shape.gpu, shape.cpu});
      kind.piece_of.push_back(admitted[index] ? static_cast<int32_t>(kind.pieces.size()) - 1 : kNone);
    }
    return kind;
  }

  std::vector<double> WeightsOf(std::vector<double> log_weights) const {
    for (size_t shape = 0; shape < log_weights.size(); ++shape)
      log_weights[shape] = grid_.shapes()[shape].share * std::exp(log_weights[shape]);
    return log_weights;
  }

  static std::vector<Piece> WeightedPieces(const NodeKind& kind, const std::vector<double>& weights) {
    std::vector<Piece> pieces = kind.pieces;
    for (size_t shape = 0; shape < weights.size(); ++shape) {
      if (kind.piece_of[shape] != kNone) pieces[kind.piece_of[shape]].weight += weights[shape];
    }
    return pieces;
  }

  Fillings FillingsOf(const NodeKind& kind, const std::vector<double>& weights) const {
    return {WeightedPieces(kind, weights), kind.most_gpus, grid_.steps_per_gpu(), penalty_};
  }

  // For each shape, the logarithm of its share of the mix over its share of the filled cluster.
  std::vector<double> Shortfalls(const std::vector<double>& log_weights) const {
    const std::vector<double> weights = WeightsOf(log_weights);
    std::vector<double> uses(weights.size());
    double all = 0;
    for (const NodeKind& kind : kinds_) {
      const std::vector<Piece> pieces = WeightedPieces(kind, weights);
      const std::vector<double> piece_uses = FillingsOf(kind, weights).ExpectedUses(kind.idle_nodes);
      for (const double count : piece_uses) all += count;
      for (size_t shape = 0; shape < weights.size(); ++shape) {
        const int32_t piece = kind.piece_of[shape];
        if (piece != kNone) uses[shape] += piece_uses[piece] * (weights[shape] / pieces[piece].weight);
      }
    }
    std::vector<double> shortfalls(weights.size());
    for (size_t shape = 0; shape < weights.size(); ++shape) {
      if (uses[shape] == 0) continue;
      shortfalls[shape] =
          std::log(grid_.shapes()[shape].share * all / uses[shape]) - kPull * log_weights[shape];
    }
    return shortfalls;
  }

  double MeanOverMix(const std::vector<double>& values) const {
    double mean = 0;
    for (size_t shape = 0; shape < values.size(); ++shape)
      mean += grid_.shapes()[shape].share * values[shape];
    return mean;
  }

  // Iterative scaling. Log weights keep a mean of 0, which leaves it to the penalty how full the cluster
  // gets.
  std::vector<double> FitLogWeights() const {
    std::vector<double> log_weights(grid_.shapes().size());
    std::vector<double> velocity(log_weights.size());
    std::vector<double> best = log_weights;
    double least_error = std::numeric_limits<double>::infinity();
    double stride = kFirstStride;
    for (int round = 0; round < kMostFittingRounds && least_error > kCloseEnough; ++round) {
      std::vector<double> shortfalls = Shortfalls(log_weights);
      const double common = MeanOverMix(shortfalls);
      double error = 0;
      for (size_t shape = 0; shape < shortfalls.size(); ++shape)
        error += grid_.shapes()[shape].share * std::abs(shortfalls[shape] - common);
      if (!std::isfinite(error)) {
        log_weights = best;
        std::fill(velocity.begin(), velocity.end(), 0);
        stride /= 4;
        continue;
      }
      if (error < least_error) best = log_weights;
      least_error = std::min(least_error, error);
      for (size_t shape = 0; shape < shortfalls.size(); ++shape) {
        velocity[shape] = kMomentum * velocity[shape] + stride * std::clamp(shortfalls[shape], -2.0, 2.0);
        log_weights[shape] += velocity[shape];
      }
      const double mean = MeanOverMix(log_weights);
      for (double& log_weight : log_weights) log_weight -= mean;
    }
    return best;
  }

  LookaheadGrid grid_;
  std::vector<NodeKind> kinds_;
  std::vector<int32_t> kind_of_;  // For each type.
  double penalty_ = kMostPenaltyPerGpu;
  std::vector<FillingTable> tables_;  // For each kind.
};

}  // namespace

std::unique_ptr<Scorer> MakeLookahead(const Topology& topology, const Mix& mix) {
  LookaheadGrid grid(topology, mix);
  if (grid.shapes().empty() || grid.shapes().back().gpu == 0) return MakeBestFit(topology, mix);
  return std::make_unique<LookaheadScorer>(topology, std::move(grid));
}

}  // namespace pgsim::sim
