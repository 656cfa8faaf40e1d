#include "sim/check/search/check.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "sim/check/search/fingerprint.h"
#include "sim/check/search/walk.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kDefaultEffort = 30'000'000;
constexpr int64_t kEffortOfAnyState = 200;
constexpr int64_t kLeastBudget = 16;
// The part of the budget that is kept for random runs.
constexpr int64_t kRandomDivisor = 5;
constexpr int64_t kStatesPerRandomRun = 20;
constexpr int64_t kLeastExtraStates = 2000;
constexpr size_t kMostOutcomes = 1000;

bool IsStuck(Failing kind) { return kind >= Failing::kWaitsForEver; }

// What every pass of the search adds to.
class Recorder : public Visitor {
 public:
  Recorder(const Program& program, CheckResult& result, int32_t& failing_depth)
      : program_(program), result_(result), failing_depth_(failing_depth) {}

  bool IsWorthContinuing(const RunState& /*state*/, int32_t /*depth*/) override { return true; }
  void OnMark(int32_t expectation, Mark mark) override {
    Note(program_.expectations[expectation].source, mark);
  }

  void OnEnd(const RunState& state, const std::vector<Pick>& picks, int32_t depth) override {
    Record(state, depth, [&] { return Route{.picks = picks}; });
  }

  template <typename MakeRoute>
  RunVerdict Record(const RunState& state, int32_t depth, const MakeRoute& route) {
    const std::vector<Mark> marks = MarksBySource(state);
    for (int32_t source = 0; source < std::ssize(marks); ++source) Note(source, marks[source]);
    const RunVerdict verdict = VerdictOf(state);
    result_.met_horizon |= verdict == RunVerdict::kUnknown;
    if (verdict == RunVerdict::kPass && !std::exchange(result_.scenario.held, true))
      result_.passing = route();
    if (verdict != RunVerdict::kFail) return verdict;
    // A job that is stuck matters more than a broken expectation, however short that run.
    const Failing kind = FailingOf(state);
    if (!std::exchange(result_.scenario.broke, true) ||
        std::pair{!IsStuck(kind), depth} < std::pair{!IsStuck(result_.failing_kind), failing_depth_}) {
      result_.failing = route();
      result_.failing_kind = kind;
      failing_depth_ = depth;
    }
    return verdict;
  }

 protected:
  const Program& program_;
  CheckResult& result_;
  int32_t& failing_depth_;

 private:
  void Note(int32_t source, Mark mark) {
    result_.expectations[source].held |= mark == Mark::kHeld;
    result_.expectations[source].broke |= mark == Mark::kBroken;
  }
};

bool IsSettled(const Seen& seen) { return seen.held && seen.broke; }

bool IsOpen(const Seen& seen) { return !seen.is_complete && !IsSettled(seen); }

// Once one run has failed, only a passing one can change the verdict.
class VerdictSeeker final : public Recorder {
 public:
  using Recorder::Recorder;

  bool IsWorthContinuing(const RunState& state, int32_t /*depth*/) override {
    const bool skips = state.has_broken_assertion && result_.scenario.broke;
    has_skipped |= skips;
    return !skips;
  }
  bool HasSeenEnough() const override {
    return IsSettled(result_.scenario) ||
           (stop_at_failure && (result_.scenario.broke || result_.met_horizon));
  }

  bool stop_at_failure = false;
  bool has_skipped = false;
};

// Covers more runs than Ray allows, so it can only prove: it gives up once the scenario has gone both ways.
class LooseProver final : public Recorder {
 public:
  using Recorder::Recorder;

  bool HasSeenEnough() const override { return IsSettled(result_.scenario) || result_.met_horizon; }
  bool ForgetsOrders() const override { return true; }
};

class ExpectationSeeker final : public Recorder {
 public:
  using Recorder::Recorder;

  bool IsWorthContinuing(const RunState& state, int32_t /*depth*/) override {
    for (int32_t id = 0; id < std::ssize(state.marks); ++id) {
      const Expectation& expectation = program_.expectations[id];
      const bool is_tallied = expectation.script == kRootScript && state.marks[id] != Mark::kUnreached;
      if (!is_tallied && !IsSettled(result_.expectations[expectation.source])) return true;
    }
    return false;
  }
  bool HasSeenEnough() const override {
    return std::all_of(result_.expectations.begin(), result_.expectations.end(), IsSettled);
  }
};

class StuckSeeker final : public Recorder {
 public:
  using Recorder::Recorder;

  bool HasSeenEnough() const override { return IsStuck(result_.failing_kind); }
};

class ShortestSeeker final : public Recorder {
 public:
  using Recorder::Recorder;

  bool IsWorthContinuing(const RunState& /*state*/, int32_t depth) override { return depth < failing_depth_; }
  bool WantsShortest() const override { return true; }
};

class OutcomeSeeker final : public Recorder {
 public:
  using Recorder::Recorder;

  bool HasSeenEnough() const override { return result_.outcomes.size() == kMostOutcomes; }
  void OnEnd(const RunState& state, const std::vector<Pick>& picks, int32_t depth) override {
    const RunVerdict verdict = Record(state, depth, [&] { return Route{.picks = picks}; });
    if (seen_.insert(Fingerprint(state.world, *symmetry, true).OfState(state)).second) {
      result_.outcomes.push_back({{.picks = picks}, verdict});
    }
  }

  const Symmetry* symmetry = nullptr;

 private:
  absl::flat_hash_set<Digest> seen_;
};

class Checker {
 public:
  Checker(const Program& program, const CheckOptions& options)
      : program_(program),
        options_(options),
        budget_(options.budget.value_or(
            std::max(kLeastBudget, kDefaultEffort / (program.size() + kEffortOfAnyState)))) {
    result_.expectations.resize(program.expect_steps.size());
    allowance_.states = budget_ - budget_ / kRandomDivisor;
    if (options.reduce) symmetry_.emplace(program, false);
    if (options.timeout_seconds) {
      const std::chrono::microseconds time(ToTime(*options.timeout_seconds));
      const auto start = std::chrono::steady_clock::now();
      allowance_.deadline = start + time - time / kRandomDivisor;
      final_deadline_ = start + time;
    }
  }

  absl::StatusOr<CheckResult> Run() && {
    PGSIM_RETURN_IF_ERROR(Decide());
    if (options_.goal == Goal::kEverything) {
      PGSIM_RETURN_IF_ERROR(DecideExpectations());
      PGSIM_RETURN_IF_ERROR(LookForAStuckRun());
      if (options_.list_outcomes) PGSIM_RETURN_IF_ERROR(ListOutcomes());
      PGSIM_RETURN_IF_ERROR(Shorten());
    }
    result_.timed_out = allowance_.IsPastDeadline();
    if (options_.goal != Goal::kAlwaysOrNot) PGSIM_RETURN_IF_ERROR(Sample());
    if (result_.met_horizon) {
      // A run that stopped at the horizon might have gone either way.
      result_.scenario.is_complete = false;
      for (const Expectation& expectation : program_.expectations) {
        if (expectation.script != kRootScript) result_.expectations[expectation.source].is_complete = false;
      }
    }
    result_.verdict = result_.scenario.verdict();
    return std::move(result_);
  }

 private:
  absl::StatusOr<bool> WalkWith(Visitor& visitor, const Symmetry* symmetry) {
    const int64_t before = allowance_.states;
    absl::StatusOr<bool> finished = Walk(program_, symmetry, visitor, allowance_);
    result_.states += before - allowance_.states + 1;
    return finished;
  }
  absl::StatusOr<bool> WalkWith(Visitor& visitor) {
    return WalkWith(visitor, symmetry_ ? &*symmetry_ : nullptr);
  }

  void CompleteExpectations() {
    for (Seen& seen : result_.expectations) seen.is_complete = true;
  }

  absl::StatusOr<bool> WalkWithin(int64_t states, Visitor& visitor) {
    const int64_t kept = allowance_.states - std::min(states, allowance_.states);
    allowance_.states -= kept;
    absl::StatusOr<bool> finished = WalkWith(visitor);
    allowance_.states += kept;
    return finished;
  }

  // Returns whether the walk ended by itself.
  absl::StatusOr<bool> SeekVerdict(int64_t states) {
    VerdictSeeker seeker(program_, result_, failing_depth_);
    seeker.stop_at_failure = options_.goal == Goal::kAlwaysOrNot;
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWithin(states, seeker));
    result_.scenario.is_complete = finished && !seeker.HasSeenEnough();
    if (result_.scenario.is_complete && !seeker.has_skipped) {
      CompleteExpectations();
      result_.no_run_is_stuck = !IsStuck(result_.failing_kind);
    }
    return finished;
  }

  // What no run of a looser model does, no run of Ray does.
  absl::Status ProveLoosely() {
    CheckResult loose{.expectations = std::vector<Seen>(result_.expectations.size())};
    int32_t unused_depth = INT32_MAX;
    LooseProver prover(program_, loose, unused_depth);
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWithin(allowance_.states / 2, prover));
    if (!finished || prover.HasSeenEnough()) return absl::OkStatus();
    const auto adopt = [](const Seen& bound, Seen& seen) {
      seen.is_complete = bound.held == seen.held && bound.broke == seen.broke;
    };
    adopt(loose.scenario, result_.scenario);
    for (size_t source = 0; source < loose.expectations.size(); ++source)
      adopt(loose.expectations[source], result_.expectations[source]);
    return absl::OkStatus();
  }

  absl::Status Decide() {
    constexpr int64_t kFirstTry = 2000;
    PGSIM_ASSIGN_OR_RETURN(
        const bool is_over,
        SeekVerdict(options_.reduce ? std::min(kFirstTry, allowance_.states / 4) : allowance_.states));
    if (is_over || !options_.reduce) return absl::OkStatus();
    PGSIM_RETURN_IF_ERROR(ProveLoosely());
    return result_.scenario.is_complete ? absl::OkStatus() : SeekVerdict(allowance_.states).status();
  }

  absl::Status DecideExpectations() {
    ExpectationSeeker seeker(program_, result_, failing_depth_);
    if (std::none_of(result_.expectations.begin(), result_.expectations.end(), IsOpen) ||
        allowance_.IsSpent())
      return absl::OkStatus();
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWith(seeker));
    if (finished) CompleteExpectations();
    return absl::OkStatus();
  }

  // Worth about as much again as the verdict cost.
  absl::Status LookForAStuckRun() {
    if (!result_.failing || IsStuck(result_.failing_kind) || result_.no_run_is_stuck || allowance_.IsSpent())
      return absl::OkStatus();
    StuckSeeker seeker(program_, result_, failing_depth_);
    PGSIM_ASSIGN_OR_RETURN(const bool finished,
                           WalkWithin(std::max(kLeastExtraStates, result_.states), seeker));
    result_.no_run_is_stuck = finished && !seeker.HasSeenEnough();
    return absl::OkStatus();
  }

  absl::Status ListOutcomes() {
    const Symmetry everything(program_, true);
    OutcomeSeeker seeker(program_, result_, failing_depth_);
    seeker.symmetry = &everything;
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWith(seeker, options_.reduce ? &everything : nullptr));
    result_.outcomes_are_complete = finished && !seeker.HasSeenEnough();
    return absl::OkStatus();
  }

  // Likewise.
  absl::Status Shorten() {
    result_.failing_is_shortest = result_.failing && failing_depth_ == 0;
    if (!result_.failing || result_.failing_is_shortest || allowance_.IsSpent()) return absl::OkStatus();
    allowance_.states = std::min(allowance_.states, std::max(kLeastExtraStates, result_.states));
    ShortestSeeker seeker(program_, result_, failing_depth_);
    PGSIM_ASSIGN_OR_RETURN(result_.failing_is_shortest, WalkWith(seeker));
    return absl::OkStatus();
  }

  bool IsAnythingOpen() const {
    return IsOpen(result_.scenario) ||
           (options_.goal == Goal::kEverything &&
            std::any_of(result_.expectations.begin(), result_.expectations.end(), IsOpen));
  }

  // A depth-first search that runs out has seen only runs that begin alike. These do not.
  absl::Status Sample() {
    Recorder recorder(program_, result_, failing_depth_);
    allowance_.deadline = final_deadline_;
    const int64_t runs = std::max<int64_t>(4, budget_ / kRandomDivisor / kStatesPerRandomRun);
    while (result_.random_runs < runs && IsAnythingOpen() && !allowance_.IsPastDeadline()) {
      const auto seed = static_cast<uint64_t>(++result_.random_runs);
      SeededChooser chooser(seed);
      PGSIM_ASSIGN_OR_RETURN(const RunResult run, RunOnce(program_, chooser));
      recorder.Record(run.state, INT32_MAX, [&] { return Route{.seed = seed}; });
    }
    return absl::OkStatus();
  }

  const Program& program_;
  const CheckOptions& options_;
  int64_t budget_;
  Allowance allowance_;
  std::optional<std::chrono::steady_clock::time_point> final_deadline_;
  std::optional<Symmetry> symmetry_;
  CheckResult result_;
  int32_t failing_depth_ = INT32_MAX;
};

}  // namespace

const char* NameOf(Verdict verdict) {
  constexpr const char* kNames[] = {"always", "sometimes", "never", "unknown"};
  return kNames[static_cast<int>(verdict)];
}

Verdict Seen::verdict() const {
  if (held && broke) return Verdict::kSometimes;
  if (!is_complete || held == broke) return Verdict::kUnknown;
  return held ? Verdict::kAlways : Verdict::kNever;
}

absl::StatusOr<CheckResult> Check(const Program& program, const CheckOptions& options) {
  return Checker(program, options).Run();
}

}  // namespace pgsim::sim
