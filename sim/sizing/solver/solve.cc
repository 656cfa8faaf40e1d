// The order in which the stages are tried.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/sizing/solver/fit.h"
#include "sim/sizing/solver/node_search.h"
#include "sim/sizing/solver/pattern_lp.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

// Repairs cannot succeed on a problem that does not fit, so each gets about what the next stage would cost.
constexpr int64_t kFirstRepairSteps = 6000;
constexpr int64_t kFirstRepairStepsPerChoice = 50;
constexpr int64_t kRepairStepsPerChoice = 20'000;
constexpr int64_t kRoundedRepairSteps = 50'000;
constexpr int64_t kDivedRepairSteps = 300'000;
// So does a search without the LP.
constexpr int64_t kFirstSearchStepsPerChoice = 500;
constexpr int64_t kMostFirstSearchSteps = 200'000;
constexpr int64_t kPlainStepsBeforeLp = 40'000;
constexpr int64_t kFirstTurnSteps = 5'000'000;

struct Settlement {
  FitOutcome verdict = FitOutcome::kUndecided;
  Stage stage = Stage::kNone;
};

class Pipeline {
 public:
  Pipeline(const Problem& problem, std::span<const int> bundles, Effort& effort)
      : effort_(effort), model_(Reduce(problem, bundles, effort)), packing_(model_) {}

  absl::StatusOr<Settlement> Run() {
    if (effort_.exhausted()) return Settlement{};
    absl::StatusOr<Settlement> result = WithoutSolver();
    if (IsOpen(result)) result = WithPatternLp();
    if (result.ok() && result->verdict != FitOutcome::kFits && (effort_.exhausted() || IsOpen(result)))
      return Settlement{};
    return result;
  }

  const Model& model() const { return model_; }
  const Packing& packing() const { return packing_; }

 private:
  bool IsOpen(const absl::StatusOr<Settlement>& result) const {
    return result.ok() && result->verdict == FitOutcome::kUndecided && !effort_.exhausted();
  }

  int64_t choices() const { return std::ssize(model_.items) * std::ssize(model_.types); }

  Settlement WithoutSolver() {
    if (ExceedsBounds(model_)) return {FitOutcome::kDoesNotFit, Stage::kBounds};
    FirstFit(model_, effort_, packing_);
    if (packing_.complete()) return {FitOutcome::kFits, Stage::kFirstFit};
    if (IsMatchingProblem(model_)) {
      packing_ = Packing(model_);
      return {Match(model_, effort_, packing_) ? FitOutcome::kFits : FitOutcome::kDoesNotFit,
              Stage::kMatching};
    }
    const int64_t steps = std::max(kFirstRepairSteps, kFirstRepairStepsPerChoice * choices());
    if (Repair(model_, steps, effort_, packing_)) return {FitOutcome::kFits, Stage::kRepair};
    if (NodeSearch::Suits(model_)) search_.emplace(model_, effort_);
    return WithSearch({}, std::min(kFirstSearchStepsPerChoice * choices(), kMostFirstSearchSteps));
  }

  Settlement WithSearch(const NodeSearch::Guide& guide, int64_t steps) {
    if (!search_) return {};
    Packing packing(model_);
    const FitOutcome verdict = search_->RunGuided(guide, steps, packing);
    if (verdict == FitOutcome::kFits) packing_ = std::move(packing);
    return {verdict, guide.lp != nullptr ? Stage::kGuidedSearch : Stage::kSearch};
  }

  absl::StatusOr<Settlement> WithPatternLp() {
    absl::StatusOr<PatternLp> lp = PatternLp::Create(model_, packing_, effort_);
    if (!lp.ok()) return lp.status();
    const FitOutcome relaxed = lp->Solve(Packing(model_), effort_.steps_left() / 3);
    if (relaxed == FitOutcome::kDoesNotFit) return Settlement{relaxed, Stage::kPatternLp};
    if (relaxed == FitOutcome::kFits && Round(*lp)) return Settlement{FitOutcome::kFits, Stage::kRounding};
    // CBC is better where few kinds come in large numbers, but is slow to give up on anything else.
    absl::StatusOr<Settlement> result = TakeTurns(*lp, std::min(kFirstTurnSteps, effort_.steps_left() / 4));
    if (IsOpen(result) && effort_.solver_nodes() > 0) result = WithCbc();
    // What is left over lets the caller go on to other problems.
    if (IsOpen(result)) result = TakeTurns(*lp, effort_.steps_left() / 4 * 3);
    return result;
  }

  bool Round(PatternLp& lp) {
    Packing fixed(model_);
    lp.RoundDown(fixed);
    if (Complete(fixed, kRoundedRepairSteps)) return true;
    Packing dived = fixed;
    Dive(lp, dived);
    if (Complete(dived, kDivedRepairSteps)) return true;
    // With many equal nodes, the whole part leaves a far smaller problem than the search would start from.
    if (!search_ || fixed.loads.empty()) return false;
    const int64_t steps = std::min(kFirstTurnSteps / 2, effort_.steps_left() / 4);
    if (search_->RunGuided({&lp, kPlainStepsBeforeLp}, steps, fixed) != FitOutcome::kFits) return false;
    packing_ = std::move(fixed);
    return true;
  }

  // Only the search can refute, but repair finds large placements sooner. A new turn also frees the search
  // from an early mistake.
  Settlement TakeTurns(PatternLp& lp, int64_t steps) {
    const int64_t stop_at = effort_.spent() + steps;
    for (; !effort_.exhausted() && effort_.spent() < stop_at; turn_steps_ += turn_steps_ / 4) {
      const int64_t turn = std::min(turn_steps_, stop_at - effort_.spent());
      const Settlement result = WithSearch({&lp, kPlainStepsBeforeLp}, turn);
      if (result.verdict != FitOutcome::kUndecided) return result;
      if (Repair(model_, turn / 3, effort_, packing_)) return {FitOutcome::kFits, Stage::kRepair};
    }
    return {};
  }

  // Fixes more and more nodes, for as long as the rest fits in fractions.
  void Dive(PatternLp& lp, Packing& fixed) {
    while (!fixed.complete() && lp.Solve(fixed, effort_.steps_left() / 8) == FitOutcome::kFits) {
      if (!lp.RoundDown(fixed) && !lp.RoundUpOne(fixed)) return;
    }
  }

  bool Complete(const Packing& start, int64_t steps) {
    packing_ = start;
    if (search_ && search_->Run(kPlainStepsBeforeLp, packing_) == FitOutcome::kFits) return true;
    FirstFit(model_, effort_, packing_);
    return Repair(model_, std::min({steps, kRepairStepsPerChoice * choices(), effort_.steps_left() / 4}),
                  effort_, packing_);
  }

  absl::StatusOr<Settlement> WithCbc() {
    Packing packing(model_);
    const absl::StatusOr<FitOutcome> verdict = SolvePatternModel(model_, effort_, packing);
    if (!verdict.ok()) return verdict.status();
    if (*verdict == FitOutcome::kFits) packing_ = std::move(packing);
    return Settlement{*verdict, Stage::kSolver};
  }

  Effort& effort_;
  Model model_;
  Packing packing_;
  std::optional<NodeSearch> search_;
  int64_t turn_steps_ = kFirstTurnSteps;
};

}  // namespace

std::string_view StageName(Stage stage) {
  switch (stage) {
    case Stage::kNone:
      break;
    case Stage::kBounds:
      return "bounds";
    case Stage::kFirstFit:
      return "first_fit";
    case Stage::kMatching:
      return "matching";
    case Stage::kRepair:
      return "repair";
    case Stage::kSearch:
      return "search";
    case Stage::kPatternLp:
      return "pattern_lp";
    case Stage::kRounding:
      return "rounding";
    case Stage::kGuidedSearch:
      return "guided_search";
    case Stage::kSolver:
      return "solver";
  }
  return "none";
}

absl::StatusOr<FitOutcome> Decide(const Problem& problem, std::span<const int> bundles, Effort& effort) {
  if (effort.exhausted()) return FitOutcome::kUndecided;
  const absl::StatusOr<Settlement> result = Pipeline(problem, bundles, effort).Run();
  if (!result.ok()) return result.status();
  return result->verdict;
}

absl::StatusOr<Answer> Solve(const Problem& problem, const Budget& budget) {
  if (absl::Status status = Validate(problem); !status.ok()) return status;
  std::vector<int> bundles(problem.bundles.size());
  std::iota(bundles.begin(), bundles.end(), 0);
  Effort effort(budget);
  Pipeline pipeline(problem, bundles, effort);
  const absl::StatusOr<Settlement> result = pipeline.Run();
  if (!result.ok()) return result.status();
  if (result->verdict != FitOutcome::kFits) return Answer{result->verdict, result->stage, {}, effort.spent()};

  absl::StatusOr<std::vector<Assignment>> placement = Expand(problem, pipeline.model(), pipeline.packing());
  if (!placement.ok()) return placement.status();
  if (const absl::Status check = CheckPlacement(problem, *placement); !check.ok()) {
    return absl::InternalError(absl::StrCat("the search produced a bad placement: ", check.message()));
  }
  return Answer{FitOutcome::kFits, result->stage, *std::move(placement), effort.spent()};
}

}  // namespace pgsim::fit
