#include "sim/lab/compare/cost.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

namespace pgsim::sim {
namespace {

// More than the usual two, because the rival is picked as the best of several.
constexpr double kStandardErrors = 3;
// A difference must also be this share of the larger mean to count at all, unless it is in groups placed.
constexpr double kLeastShare = 0.005;

struct Criterion {
  Figure figure;
  bool more_is_better;
  bool ranks;
};

// The most important first.
constexpr Criterion kCriteria[] = {
    {&Figures::placed, true, true},          {&Figures::wait_mean, false, true},
    {&Figures::stranded_gpus, false, true},  {&Figures::nodes_spanned, false, true},
    {&Figures::placed_at_once, true, false}, {&Figures::wait_p95, false, false},
    {&Figures::allocation, true, false},
};

std::optional<Difference> DifferenceIn(const Criterion& criterion, const PolicyRuns& own,
                                       const PolicyRuns& rival) {
  const std::optional<Estimate> ours = EstimateOf(own.runs, criterion.figure);
  const std::optional<Estimate> theirs = EstimateOf(rival.runs, criterion.figure);
  if (!ours || !theirs) return std::nullopt;
  const double gap = std::abs(ours->mean - theirs->mean);
  const double least_share = criterion.figure == &Figures::placed ? 1e-12 : kLeastShare;
  if (gap <= least_share * std::max(ours->mean, theirs->mean)) return std::nullopt;
  Difference difference{criterion.figure, ours->mean, theirs->mean};
  if (gap > kStandardErrors * std::hypot(ours->standard_error, theirs->standard_error)) {
    const bool is_better = (ours->mean > theirs->mean) == criterion.more_is_better;
    difference.contrast = is_better ? Contrast::kBetter : Contrast::kWorse;
  }
  return difference;
}

// Higher is a stronger claim to be the rival: a clear gain, in a more important figure, and a larger one.
using RivalClaim = std::tuple<bool, int, double>;

std::optional<RivalClaim> ClaimOf(const PolicyRuns& own, const PolicyRuns& rival) {
  std::optional<RivalClaim> seeming;
  bool has_differed = false;
  int importance = 0;
  for (const Criterion& criterion : kCriteria) {
    --importance;
    const std::optional<Difference> difference = DifferenceIn(criterion, own, rival);
    if (!criterion.ranks || !difference) continue;
    const double gain = (difference->rival - difference->own) * (criterion.more_is_better ? 1 : -1);
    if (difference->contrast == Contrast::kWorse) return RivalClaim{true, importance, gain};
    if (difference->contrast == Contrast::kBetter) return std::nullopt;
    if (!std::exchange(has_differed, true) && gain > 0) seeming = {false, importance, gain};
  }
  return seeming;
}

}  // namespace

Cost CostOf(const PolicyComparison& comparison) {
  const PolicyRuns& own = comparison.policies.front();
  Cost cost;
  std::optional<RivalClaim> best;
  for (const PolicyRuns& rival : comparison.policies) {
    const std::optional<RivalClaim> claim = ClaimOf(own, rival);
    // Of two that gain the same, the one that beats the other.
    const bool wins_tie = claim && claim == best && ClaimOf(*cost.rival, rival).has_value();
    if (!claim || (claim <= best && !wins_tie)) continue;
    best = claim;
    cost = {&rival, std::get<bool>(*claim)};
  }
  if (cost.rival == nullptr) return cost;
  for (const Criterion& criterion : kCriteria) {
    if (const std::optional<Difference> difference = DifferenceIn(criterion, own, *cost.rival))
      cost.differences.push_back(*difference);
  }
  return cost;
}

}  // namespace pgsim::sim
