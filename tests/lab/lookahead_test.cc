#include "sim/lab/policies/lookahead.h"

#include <gtest/gtest.h>

#include <cmath>

#include "sim/lab/policies/lookahead_fillings.h"
#include "tests/lab/policy_bed.h"

namespace pgsim::sim::policy_tests {
namespace {

constexpr int kQuarters = 4;
constexpr double kTestPenalty = 3;

// Walks every way to fill what is left, and adds its weight to the sum and to each piece that it uses.
struct EveryFilling {
  void Walk(int left, int untouched, int cpu, double weight) {
    if (left == 0 && untouched > 0) return Walk(kQuarters, untouched - 1, cpu, weight);
    if (left > 0) {
      Walk(0, untouched, cpu, weight * std::exp(-kTestPenalty * left / kQuarters));
    } else {
      sum += weight;
      for (const size_t piece : path) uses[piece] += weight;
    }
    for (size_t index = 0; index < pieces.size(); ++index) {
      const auto [gpu, piece_cpu, piece_weight] = pieces[index];
      const int more_gpus = gpu / kQuarters - 1;
      const bool is_large = more_gpus > 0;
      const bool fits =
          is_large ? left == kQuarters && more_gpus <= untouched : gpu <= left && (gpu > 0 || left == 0);
      if (!fits || piece_cpu > cpu) continue;
      path.push_back(index);
      Walk(is_large ? 0 : left - gpu, untouched - (is_large ? more_gpus : 0), cpu - piece_cpu,
           weight * piece_weight);
      path.pop_back();
    }
  }

  std::vector<Piece> pieces = {{0, 3, 0.3}, {1, 2, 0.2}, {3, 1, 1.5}, {4, 4, 0.7}, {8, 5, 0.1}};
  std::vector<double> uses = std::vector<double>(pieces.size());
  std::vector<size_t> path;
  double sum = 0;
};

TEST(LookaheadFillings, AgreeWithWalkingEveryWay) {
  EveryFilling idle;
  idle.Walk(0, 3, 13, 1);
  const Fillings fillings(idle.pieces, 3, kQuarters, kTestPenalty);
  const GridNode nodes[] = {{.untouched = 3, .cpu = 13, .copies = 10}};
  const std::vector<double> uses = fillings.ExpectedUses(nodes);
  for (size_t piece = 0; piece < uses.size(); ++piece)
    EXPECT_NEAR(uses[piece], 10 * idle.uses[piece] / idle.sum, 1e-9);

  EveryFilling with_gap;
  with_gap.Walk(3, 2, 9, 1);
  EXPECT_NEAR(FillingTable(fillings).LogWays({.untouched = 2, .gaps = {3}, .cpu = 9}), std::log(with_gap.sum),
              1e-5);
}

TEST(Lookahead, ScoresStayFiniteOnOddClustersAndMixes) {
  Bed bed({{{{"CPU", 1000}}}, {{{"CPU", 200}, {"GPU", 40}, {"memory", 1e12}}}, {{{"GPU", 16}}, "T4"}});
  bed.Hold(NodeId(1), {{"GPU", 0.3}});
  Mix many;
  for (int shape = 1; shape < 500; ++shape)
    many.push_back({bed.Shape({{"CPU", shape * 0.13}, {"GPU", 1 + shape % 16}}), 1});
  const std::vector<Mix> mixes = {{{bed.Shape({{"GPU", 0.0001}}), 1000000}, {bed.Shape({{"GPU", 16}}), 1}},
                                  {{bed.Shape({{"GPU", 1}, {"CPU", 1}}, kOnlyT4), 5}},
                                  {{bed.Shape({{"GPU", 32}}), 1},
                                   {bed.Shape({{"GPU", 1.5}, {"memory", 1e11}}), 1},
                                   {bed.Shape({{"CPU", 900}}), 9}},
                                  many};
  for (const Mix& mix : mixes) {
    const std::unique_ptr<Scorer> scorer = MakeLookahead(bed.topology, mix);
    for (NodeId node{0}; node < bed.cluster.node_count(); ++node) {
      const NodeSketch sketch({bed.cluster}, node);
      for (const MixEntry& entry : mix) {
        const Demand& demand = entry.shape.demand;
        EXPECT_EQ(std::isfinite(BestScore(*scorer, sketch, scorer->Loss(sketch), demand)),
                  sketch.Fits(demand));
      }
    }
  }
}

}  // namespace
}  // namespace pgsim::sim::policy_tests
