// The order in which the stages are tried.
#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/sizing/solver/fit.h"
#include "sim/sizing/solver/pattern_lp.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

// Repairs cannot succeed on a problem that does not fit, so each gets about what the next stage would cost.
constexpr int64_t kFirstRepairSteps = 6000;
constexpr int64_t kFirstRepairStepsPerChoice = 50;
constexpr int64_t kRepairStepsPerChoice = 20'000;
constexpr int64_t kRoundedRepairSteps = 50'000;
constexpr int64_t kDivedRepairSteps = 10'000'000;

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
    if (IsOpen(result) && effort_.solver_nodes() > 0) result = WithCbc(SolvePatternModel);
    if (IsOpen(result) && effort_.solver_nodes() > 0) result = WithCbc(SolveNodeModel);
    if (IsOpen(result)) result = WithLastRepair();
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
    return {};
  }

  absl::StatusOr<Settlement> WithPatternLp() {
    absl::StatusOr<PatternLp> lp = PatternLp::Create(model_, packing_, effort_);
    if (!lp.ok()) return lp.status();
    Packing fixed(model_);
    const FitOutcome relaxed = lp->Solve(fixed, effort_.steps_left() / 3);
    if (relaxed == FitOutcome::kDoesNotFit) return Settlement{relaxed, Stage::kPatternLp};
    if (relaxed == FitOutcome::kUndecided) return Settlement{};
    lp->RoundDown(fixed);
    if (Complete(fixed, kRoundedRepairSteps)) return Settlement{FitOutcome::kFits, Stage::kRounding};
    Dive(*lp, fixed);
    if (Complete(fixed, kDivedRepairSteps)) return Settlement{FitOutcome::kFits, Stage::kRounding};
    return Settlement{};
  }

  // Fixes more and more nodes, for as long as the rest fits in fractions.
  void Dive(PatternLp& lp, Packing& fixed) {
    while (!fixed.complete() && lp.Solve(fixed, effort_.steps_left() / 8) == FitOutcome::kFits) {
      if (!lp.RoundDown(fixed) && !lp.RoundUpOne(fixed)) return;
    }
  }

  bool Complete(const Packing& start, int64_t steps) {
    packing_ = start;
    FirstFit(model_, effort_, packing_);
    return Repair(model_, std::min({steps, kRepairStepsPerChoice * choices(), effort_.steps_left() / 4}),
                  effort_, packing_);
  }

  absl::StatusOr<Settlement> WithCbc(absl::StatusOr<FitOutcome> (*solve)(const Model&, Effort&, Packing&)) {
    Packing packing(model_);
    const absl::StatusOr<FitOutcome> verdict = solve(model_, effort_, packing);
    if (!verdict.ok()) return verdict.status();
    if (*verdict == FitOutcome::kFits) packing_ = std::move(packing);
    return Settlement{*verdict, Stage::kSolver};
  }

  Settlement WithLastRepair() {
    if (!Repair(model_, effort_.steps_left() / 2, effort_, packing_)) return {};
    return {FitOutcome::kFits, Stage::kRepair};
  }

  Effort& effort_;
  Model model_;
  Packing packing_;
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
    case Stage::kPatternLp:
      return "pattern_lp";
    case Stage::kRounding:
      return "rounding";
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
  if (result->verdict != FitOutcome::kFits) return Answer{result->verdict, result->stage};

  absl::StatusOr<std::vector<Assignment>> placement = Expand(problem, pipeline.model(), pipeline.packing());
  if (!placement.ok()) return placement.status();
  if (const absl::Status check = CheckPlacement(problem, *placement); !check.ok()) {
    return absl::InternalError(absl::StrCat("the search produced a bad placement: ", check.message()));
  }
  return Answer{FitOutcome::kFits, result->stage, *std::move(placement)};
}

}  // namespace pgsim::fit
