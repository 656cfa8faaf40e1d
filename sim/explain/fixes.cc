#include "sim/explain/fixes.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "sim/check/search/check.h"
#include "sim/explain/edits.h"
#include "sim/explain/kept_expectations.h"
#include "sim/explain/overtaking.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostFixed = 4;
constexpr size_t kMostFixes = 4;
constexpr size_t kMostCulprits = 3;
// Trials and states, for a scenario of size 1; larger ones get fewer.
constexpr int64_t kTrialEffort = 400'000;
constexpr int64_t kMostTrials = 400;
constexpr int64_t kStateEffort = 400'000;
constexpr int64_t kMostStates = 3000;
// Likewise, the searches that may end undecided before only proofs are tried.
constexpr int64_t kFutileEffort = 4000;

// Each group, and each piece of work that is not tied to a bundle, is weighed against every node; and each
// waiting group is tried again after every other.
int64_t CostOfARun(const Program& program) {
  int64_t decisions = std::ssize(program.groups) * (1 + std::ssize(program.groups) / 8);
  for (const WorkPlan& plan : program.plans) decisions += plan.group == kNone ? plan.count : 0;
  return program.size() + decisions * program.topology.node_count() / 64;
}

// What a host watches is none of the scenario's steps.
bool IsWatchedByHost(const Diagnosis& diagnosis) {
  return diagnosis.code == Code::kSharedDevice && diagnosis.step->generated;
}

class FixFinder {
 public:
  FixFinder(const RunResult& run, const std::vector<Diagnosis>& all, const Diagnosis& diagnosis,
            const Deadline& deadline, int64_t& futile_searches)
      : end_(run.state.world),
        world_(diagnosis.broken != nullptr ? end_ : *diagnosis.world),
        all_(all),
        diagnosis_(diagnosis),
        deadline_(deadline),
        futile_searches_(futile_searches) {}

  absl::StatusOr<std::vector<Fix>> Run() && {
    std::vector<Edit> edits = JobEdits();
    const size_t job_edits = edits.size();
    const bool is_the_jobs_own = (diagnosis_.code == Code::kRejected && diagnosis_.rule != "framework") ||
                                 diagnosis_.code == Code::kWrongBundle ||
                                 diagnosis_.code == Code::kSharedDevice;
    if (!is_the_jobs_own) AddClusterEdits(world_, diagnosis_, edits);
    for (const bool alone : {false, true}) {
      if (alone && (!fixes_.empty() || all_.size() == 1)) break;
      SetAside(alone);
      // The last place is kept for a change to the cluster.
      TryEach({edits.data(), job_edits}, kMostFixes - 1);
      TryEach(std::span(edits).subspan(job_edits), kMostFixes);
    }
    PGSIM_RETURN_IF_ERROR(status_);
    return std::move(fixes_);
  }

 private:
  std::vector<Edit> JobEdits() const {
    std::vector<Edit> edits;
    AddOrderEdits(end_, diagnosis_.overtakings, edits);
    if (diagnosis_.code == Code::kRejected) AddAlternatives(*world_.program, *diagnosis_.step, edits);
    if (diagnosis_.party != Party() && WasLeftWaiting(end_, diagnosis_.party))
      AddWaitEdit(world_, diagnosis_.party, edits);
    if (diagnosis_.code == Code::kEndedFirst) return edits;
    if (diagnosis_.broken != nullptr) {
      (diagnosis_.code == Code::kSharedDevice ? AddSharingEdits : AddAssertionEdits)(
          *diagnosis_.broken->world, diagnosis_, edits);
    }
    std::vector<Party> parties = diagnosis_.to_remove.empty() ? diagnosis_.culprits : diagnosis_.to_remove;
    parties.resize(std::min(parties.size(), kMostCulprits));
    // Work that took a bundle by luck is the one to tie down.
    parties.insert(diagnosis_.code == Code::kWrongBundle ? parties.end() : parties.begin(), diagnosis_.party);
    for (const Party& party : parties) {
      if (party.group != kNone) AddGroupEdits(world_, party.group, diagnosis_, edits);
      if (party.work != kNone) AddWorkEdits(world_, party.work, diagnosis_, edits);
    }
    return edits;
  }

  void TryEach(std::span<const Edit> edits, size_t most) {
    trials_ = std::min(kMostTrials, kTrialEffort / CostOfARun(*world_.program));
    for (const Edit& edit : edits) {
      const bool has_kind =
          std::any_of(fixes_.begin(), fixes_.end(), [&](const Fix& fix) { return fix.kind == edit.kind; });
      if (has_kind || fixes_.size() >= most) continue;
      if (std::optional<Fix> fix = Smallest(edit)) fixes_.push_back(*std::move(fix));
    }
  }

  // More is not always better under Ray's greedy pass, so this may miss a smaller size; what it returns
  // works.
  std::optional<Fix> Smallest(const Edit& edit) {
    constexpr int kTriedInTurn = 3;
    std::optional<Fix> fix;
    int failed = -1;
    int size = 0;
    while (size < edit.sizes && !(fix = Try(edit, size))) {
      failed = size;
      size = size < kTriedInTurn || size == edit.sizes - 1 ? size + 1 : std::min(2 * size, edit.sizes - 1);
    }
    while (fix && size - failed > 1) {
      const int middle = std::midpoint(failed, size);
      std::optional<Fix> smaller = Try(edit, middle);
      (smaller ? size : failed) = middle;
      if (smaller) fix = std::move(smaller);
    }
    return fix;
  }

  void SetAside(bool all_others) {
    sets_others_aside_ = all_others;
    for (const Diagnosis& other : all_) {
      const bool is_another_problem =
          other.step != diagnosis_.step && other.code != Code::kStartsAfterScaling && !IsWatchedByHost(other);
      // A problem that the scenario expects is no business of a fix to one that it does not.
      if (!is_another_problem || !(all_others || (other.is_expected && !diagnosis_.is_expected))) continue;
      excused_.insert(other.affected_steps.begin(), other.affected_steps.end());
      excused_.insert(other.step);
    }
    dropped_ = AssertionsThatRecordAHang(end_);
    if (!all_others) return;
    dropped_.merge(AssertionsAbout(*world_.program, excused_));
    for (const Step* step : world_.program->expect_steps) {
      for (const AssertionSpec& assertion : std::get<ExpectStep>(step->action).assertions) {
        if (excused_.contains(step)) dropped_.insert(&assertion);
        if (step == diagnosis_.step) dropped_.erase(&assertion);
      }
    }
  }

  absl::StatusOr<bool> AlwaysPasses(const Scenario& scenario) {
    const auto program = Compile(scenario);
    if (!program.ok()) return false;
    const int64_t states = std::clamp<int64_t>(kStateEffort / CostOfARun(**program), 8, kMostStates);
    PGSIM_ASSIGN_OR_RETURN(
        const CheckResult result,
        Check(**program, {.budget = states,
                          .goal = Goal::kAlwaysOrNot,
                          .search = futile_searches_ * end_.program->size() <= kFutileEffort,
                          .deadline = deadline_}));
    futile_searches_ += result.verdict == Verdict::kUnknown && !result.scenario.broke ? 1 : 0;
    return result.verdict == Verdict::kAlways;
  }

  std::optional<Fix> Try(const Edit& edit, int size) {
    if (trials_-- <= 0 || !status_.ok() || deadline_.IsPast()) return std::nullopt;
    Draft draft(*world_.program->scenario);
    // Before the edit, which may add or replace steps.
    DropAssertions(*world_.program, dropped_, draft);
    for (const Step* step : excused_) draft.StepFor(step).excused = true;
    ForEachStep(draft.scenario().steps, [&](Step& step) {
      auto* expect = std::get_if<ExpectStep>(&step.action);
      if (expect != nullptr && !excused_.empty()) expect->only_if_reached = true;
    });
    edit.apply(draft, size);
    Fix fix = std::move(draft).Finish(edit.kind);
    fix.solves_everything = !sets_others_aside_;
    const absl::StatusOr<bool> passes = AlwaysPasses(fix.checked);
    status_.Update(passes.status());
    return passes.value_or(false) ? std::optional(std::move(fix)) : std::nullopt;
  }

  const World& end_;
  const World& world_;
  const std::vector<Diagnosis>& all_;
  const Diagnosis& diagnosis_;
  const Deadline& deadline_;
  int64_t& futile_searches_;  // Over all diagnoses.
  std::vector<Fix> fixes_;
  bool sets_others_aside_ = false;
  std::set<const Step*> excused_;
  std::set<const AssertionSpec*> dropped_;
  int64_t trials_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status FindFixes(const RunResult& run, Explanation& explanation, const Deadline& deadline) {
  std::vector<Diagnosis>& diagnoses = explanation.diagnoses;
  int64_t futile_searches = 0;
  for (size_t i = 0; i < std::min(diagnoses.size(), kMostFixed); ++i) {
    if (diagnoses[i].code == Code::kStartsAfterScaling) break;
    // No change can be checked against what the dump does not show.
    if (diagnoses[i].code == Code::kHeldUnseen) continue;
    PGSIM_ASSIGN_OR_RETURN(diagnoses[i].fixes,
                           FixFinder(run, diagnoses, diagnoses[i], deadline, futile_searches).Run());
    explanation.fixes_timed_out = deadline.IsPast();
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
