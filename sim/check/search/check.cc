#include "sim/check/search/check.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "sim/check/proof/proof.h"
#include "sim/check/search/fingerprint.h"
#include "sim/check/search/sampling.h"
#include "sim/check/search/walk.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kDefaultEffort = 30'000'000;
constexpr int64_t kEffortOfAnyState = 200;
constexpr int64_t kLeastBudget = 16;
// The part of the budget that is kept for random runs.
constexpr int64_t kRandomDivisor = 5;
constexpr int64_t kStatesPerRandomRun = 20;
// A brief walk visits so many states, or the effort divided by the size if that is fewer.
constexpr int64_t kMostBriefStates = 2000;
constexpr int64_t kBriefEffort = 200'000;
constexpr size_t kMostOutcomes = 1000;
// A search of a small scenario that ends this soon says more than a proof, and costs little more.
constexpr int64_t kStatesBeforeProof = 100;
constexpr int64_t kLargestSearchedFirst = 100;
constexpr int64_t kMostEarlyRuns = 64;
constexpr int64_t kRunsToRefute = 6;
// Such a run has no seed, so its token grows with it.
constexpr int64_t kLargestWithFavourites = 5000;
// Divided by the size, the snapshots that a walk keeps unless the user has set a budget.
constexpr int64_t kSnapshotEffort = 500'000;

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
            std::max(kLeastBudget, kDefaultEffort / (program.size() + kEffortOfAnyState)))),
        deadline_(options.deadline.OrSooner(Deadline::After(options.timeout_seconds))),
        seeker_(program, result_, failing_depth_) {
    result_.expectations.resize(program.expect_steps.size());
    allowance_ = {budget_ - budget_ / kRandomDivisor, deadline_.Share(1 - 1.0 / kRandomDivisor)};
    if (!options.budget) allowance_.snapshots = std::max(kLeastBudget, kSnapshotEffort / program.size());
    seeker_.stop_at_failure = options.goal == Goal::kAlwaysOrNot;
  }

  absl::StatusOr<CheckResult> Run() && {
    PGSIM_RETURN_IF_ERROR(Decide());
    if (!result_.scenario.is_complete && walker_) result_.hardest_step = walker_->busiest_step();
    walker_.reset();
    if (options_.goal == Goal::kEverything) {
      PGSIM_RETURN_IF_ERROR(DecideExpectations());
      PGSIM_RETURN_IF_ERROR(LookForAStuckRun());
      if (options_.list_outcomes) PGSIM_RETURN_IF_ERROR(ListOutcomes());
      PGSIM_RETURN_IF_ERROR(Shorten());
    }
    result_.timed_out = allowance_.deadline.IsPast();
    if (options_.goal != Goal::kAlwaysOrNot) PGSIM_RETURN_IF_ERROR(Sample(RandomRuns(), deadline_));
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
  // Null for the slow twin. A proof needs none, so it is found at first need.
  const Symmetry* FindSymmetry() {
    if (options_.reduce && !symmetry_) symmetry_.emplace(program_, false);
    return symmetry_ ? &*symmetry_ : nullptr;
  }

  absl::StatusOr<bool> WalkOn(Walker& walker, int64_t states) {
    Allowance part = allowance_;
    const int64_t given = part.states = std::min(states, allowance_.states);
    allowance_.pause = {};
    absl::StatusOr<bool> finished = walker.Continue(part);
    allowance_.states -= given - part.states;
    result_.states += given - part.states;
    return finished;
  }
  absl::StatusOr<bool> WalkWith(Visitor& visitor, const Symmetry* symmetry, int64_t states = INT64_MAX) {
    Walker walker(program_, symmetry, visitor);
    ++result_.states;
    return WalkOn(walker, states);
  }
  absl::StatusOr<bool> WalkWith(Visitor& visitor) { return WalkWith(visitor, FindSymmetry()); }
  absl::StatusOr<bool> WalkWithin(int64_t states, Visitor& visitor) {
    return WalkWith(visitor, FindSymmetry(), states);
  }

  void CompleteExpectations() {
    for (Seen& seen : result_.expectations) seen.is_complete = true;
  }

  // Takes the one exact walk so many states further, unless there is nothing left to decide.
  absl::Status SeekVerdict(int64_t states) {
    if (IsDecided()) return absl::OkStatus();
    if (!walker_) {
      walker_.emplace(program_, FindSymmetry(), seeker_);
      ++result_.states;
    }
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkOn(*walker_, states));
    result_.scenario.is_complete = finished && !seeker_.HasSeenEnough();
    if (result_.scenario.is_complete && !seeker_.has_skipped) {
      CompleteExpectations();
      result_.no_run_is_stuck = !IsStuck(result_.failing_kind);
    }
    return absl::OkStatus();
  }

  bool IsDecided() const { return result_.scenario.is_complete || seeker_.HasSeenEnough(); }

  // What no run of a looser model does, no run of Ray does.
  absl::Status ProveLoosely() {
    if (IsDecided() || allowance_.IsSpent()) return absl::OkStatus();
    CheckResult loose{.expectations = std::vector<Seen>(result_.expectations.size())};
    int32_t unused_depth = INT32_MAX;
    LooseProver prover(program_, loose, unused_depth);
    // The exact walk keeps half of the time too.
    allowance_.pause = allowance_.deadline.Share(0.5);
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWithin(allowance_.states / 2, prover));
    if (!finished || prover.HasSeenEnough()) return absl::OkStatus();
    const auto adopt = [](const Seen& bound, Seen& seen) {
      seen.is_complete |= bound.held == seen.held && bound.broke == seen.broke;
    };
    adopt(loose.scenario, result_.scenario);
    for (size_t source = 0; source < loose.expectations.size(); ++source)
      adopt(loose.expectations[source], result_.expectations[source]);
    return absl::OkStatus();
  }

  // A proof stands beside one whole run, which is its witness and a check on it.
  absl::Status TryProof() {
    if (IsDecided()) return absl::OkStatus();
    const auto start = Deadline::Clock::now();
    PGSIM_ASSIGN_OR_RETURN(first_sample_, SampleEvenly(program_, 1, deadline_));
    if (!first_sample_) return absl::OkStatus();
    // The run that is shown must be played again.
    deadline_ = deadline_.Sooner(Deadline::Clock::now() - start);
    allowance_.deadline = allowance_.deadline.OrSooner(deadline_);
    if (seeker_.stop_at_failure && first_sample_->run.verdict != RunVerdict::kPass)
      return Sample(1, deadline_);
    const Proof proof = Prove(program_, first_sample_->run.state);
    result_.no_run_is_stuck |= proof.all_starts;
    for (size_t source = 0; source < proof.marks.size(); ++source)
      result_.expectations[source].is_complete |= proof.marks[source].has_value();
    if (!proof.passes) return absl::OkStatus();
    const bool is_first_run = !result_.passing && !result_.failing;
    SampledRun sample = *std::move(first_sample_);
    first_sample_.reset();
    Note(sample);
    if (result_.met_horizon || (*proof.passes ? result_.scenario.broke : result_.scenario.held))
      return absl::InternalError("a run contradicts the proof that " + proof.reason);
    result_.scenario.is_complete = true;
    result_.proof = proof.reason;
    if (is_first_run) result_.sample = std::make_shared<RunResult>(std::move(sample.run));
    return absl::OkStatus();
  }

  // Where one failing run settles it, a few runs cost less than the first states of a search.
  absl::Status TryToRefute() {
    if (IsDecided()) return absl::OkStatus();
    PGSIM_ASSIGN_OR_RETURN(const std::optional<SampledRun> first, SampleFirstOptions(program_, deadline_));
    if (first) Note(*first);
    return Sample(kRunsToRefute, allowance_.deadline);
  }

  absl::Status Decide() {
    if (!options_.reduce) return SeekVerdict(allowance_.states);
    if (options_.prove) {
      if (options_.goal == Goal::kEverything && program_.size() <= kLargestSearchedFirst)
        PGSIM_RETURN_IF_ERROR(SeekVerdict(kStatesBeforeProof));
      PGSIM_RETURN_IF_ERROR(TryProof());
      if (seeker_.stop_at_failure && program_.size() > kLargestSearchedFirst)
        PGSIM_RETURN_IF_ERROR(TryToRefute());
    }
    if (IsDecided() || !options_.search) return absl::OkStatus();
    allowance_.pause = allowance_.deadline.Share(0.2);
    PGSIM_RETURN_IF_ERROR(SeekVerdict(std::min(BriefStates(), allowance_.states / 4)));
    if (!IsDecided())
      PGSIM_RETURN_IF_ERROR(
          Sample(std::min(RandomRuns() / 2, kMostEarlyRuns), allowance_.deadline.Share(0.25)));
    PGSIM_RETURN_IF_ERROR(ProveLoosely());
    return SeekVerdict(allowance_.states);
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
    if (!result_.failing || IsStuck(result_.failing_kind) || result_.no_run_is_stuck || result_.sample ||
        allowance_.IsSpent())
      return absl::OkStatus();
    StuckSeeker seeker(program_, result_, failing_depth_);
    PGSIM_ASSIGN_OR_RETURN(const bool finished, WalkWithin(std::max(BriefStates(), result_.states), seeker));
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
    // No choice is to blame for what a proof shows of every run.
    if (!result_.failing || result_.failing_is_shortest || !result_.proof.empty() || allowance_.IsSpent())
      return absl::OkStatus();
    allowance_.states = std::min(allowance_.states, std::max(BriefStates(), result_.states));
    ShortestSeeker seeker(program_, result_, failing_depth_);
    PGSIM_ASSIGN_OR_RETURN(result_.failing_is_shortest, WalkWith(seeker));
    return absl::OkStatus();
  }

  bool IsAnythingOpen() const {
    return IsOpen(result_.scenario) ||
           (options_.goal == Goal::kEverything &&
            std::any_of(result_.expectations.begin(), result_.expectations.end(), IsOpen));
  }

  int64_t BriefStates() const {
    return std::clamp(kBriefEffort / program_.size(), kLeastBudget, kMostBriefStates);
  }
  int64_t RandomRuns() const { return std::max<int64_t>(4, budget_ / kRandomDivisor / kStatesPerRandomRun); }

  void Note(const SampledRun& sampled) {
    ++result_.random_runs;
    Recorder(program_, result_, failing_depth_).Record(sampled.run.state, INT32_MAX, [&] {
      return sampled.route;
    });
  }

  // A depth-first search that runs out has seen only runs that begin alike. These do not.
  absl::Status Sample(int64_t runs_in_all, const Deadline& deadline) {
    if (const std::optional<SampledRun> first = std::exchange(first_sample_, std::nullopt);
        first && IsAnythingOpen())
      Note(*first);
    while (result_.random_runs < runs_in_all && IsAnythingOpen() &&
           !(seeker_.stop_at_failure && IsDecided()) && !deadline.IsPast()) {
      const auto seed = static_cast<uint64_t>(result_.random_runs + 1);
      PGSIM_ASSIGN_OR_RETURN(
          const std::optional<SampledRun> sampled,
          (seed % 2 == 1 || program_.size() > kLargestWithFavourites ? SampleEvenly : SampleWithFavourites)(
              program_, seed, deadline));
      if (sampled) Note(*sampled);
    }
    return absl::OkStatus();
  }

  const Program& program_;
  const CheckOptions& options_;
  int64_t budget_;
  Deadline deadline_;
  Allowance allowance_;
  std::optional<Symmetry> symmetry_;
  CheckResult result_;
  int32_t failing_depth_ = INT32_MAX;
  VerdictSeeker seeker_;
  std::optional<Walker> walker_;
  std::optional<SampledRun> first_sample_;  // Until it has been counted.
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
