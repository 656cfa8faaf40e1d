#include "sim/explain/fixes.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/explain/candidates.h"
#include "sim/explain/kept_expectations.h"
#include "sim/explain/settings.h"
#include "sim/explain/trials.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostFixed = 4;
constexpr size_t kMostFixes = 5;
// The rest is kept for changes to the cluster.
constexpr double kShareOfJobEdits = 0.75;

// What became of each edited scenario, with these steps excused. Several diagnoses may lead to the same.
using TriedEdits = std::map<std::pair<std::string, std::set<const Step*>>, Trial>;

// What a host watches is none of the scenario's steps.
bool IsWatchedByHost(const Diagnosis& diagnosis) {
  return diagnosis.code == Code::kSharedDevice && diagnosis.step->generated;
}

// The first size from `from` at which `works`, by widening steps and then bisection; `sizes` if there is
// none. More is not always better under Ray's greedy pass, so this may miss a smaller size.
int FirstSizeThat(int from, int sizes, bool in_few_steps, absl::FunctionRef<bool(int)> works) {
  const int tried_in_turn = in_few_steps ? 1 : 3;
  int failed = from - 1;
  int size = from;
  while (size < sizes && !works(size)) {
    failed = size;
    size = size - from < tried_in_turn || size == sizes - 1
               ? size + 1
               : std::min(from + (in_few_steps ? 8 : 2) * (size - from), sizes - 1);
  }
  while (size < sizes && size - failed > 1) {
    const int middle = std::midpoint(failed, size);
    (works(middle) ? size : failed) = middle;
  }
  return size;
}

class FixFinder {
 public:
  FixFinder(const World& end, const std::vector<Diagnosis>& all, const Diagnosis& diagnosis, Trials& trials,
            TriedEdits& tried)
      : end_(end), program_(*end.program), all_(all), diagnosis_(diagnosis), trials_(trials), tried_(tried) {}

  std::vector<Fix> Run() && {
    const std::vector<Edit> of_job = EditsOfTheJob(end_, diagnosis_);
    const std::vector<Edit> of_cluster = EditsOfTheCluster(end_, diagnosis_);
    for (const bool alone : {false, true}) {
      if (alone && (!fixes_.empty() || all_.size() == 1)) break;
      SetAside(alone);
      // The last place is kept for a change to the cluster.
      TryEach(of_job, kMostFixes - 1, kShareOfJobEdits);
      TryEach(of_cluster, kMostFixes, 1);
    }
    return std::move(fixes_);
  }

 private:
  void TryEach(const std::vector<Edit>& edits, size_t most, double share_of_time) {
    trials_.Renew(share_of_time);
    std::set<std::pair<std::string, std::string>> found;
    for (const Edit& edit : edits) {
      if (fixes_.size() >= most || found.contains({edit.kind, edit.topic}) ||
          (edit.is_last_resort && !found.empty()))
        continue;
      std::optional<Fix> fix = Smallest(edit);
      if (!fix || std::ranges::count(fixes_, fix->text, &Fix::text) > 0) continue;
      fixes_.push_back(*std::move(fix));
      found.emplace(edit.kind, edit.topic);
    }
  }

  std::optional<Fix> Smallest(const Edit& edit) {
    const auto may_pass = [&](int size) {
      std::optional<Fix> fix = Make(edit, size);
      return fix && trials_.MayPass(std::move(fix->checked));
    };
    const int from = trials_.can_shrink() ? FirstSizeThat(0, edit.sizes, false, may_pass) : 0;
    std::optional<Fix> smallest;
    // Where a search runs out at one size, it would at the next.
    bool may_search = true;
    FirstSizeThat(from, edit.sizes, trials_.is_large(), [&](int size) {
      std::optional<Fix> fix = Make(edit, size);
      const Trial trial = fix ? Try(*fix, may_search) : Trial::kFails;
      may_search &= trial != Trial::kUndecided;
      if (trial == Trial::kAlwaysPasses) smallest = std::move(fix);
      return trial == Trial::kAlwaysPasses;
    });
    return smallest;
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
    dropped_.merge(AssertionsAbout(program_, excused_));
    for (const Step* step : program_.expect_steps) {
      for (const AssertionSpec& assertion : std::get<ExpectStep>(step->action).assertions) {
        if (excused_.contains(step)) dropped_.insert(&assertion);
        if (step == diagnosis_.step) dropped_.erase(&assertion);
      }
    }
  }

  Trial Try(const Fix& fix, bool may_search) {
    // With others set aside, what must hold differs from one diagnosis to the next.
    if (sets_others_aside_) return trials_.Try(fix.checked, may_search);
    std::string key = fix.text;
    for (const Change& change : fix.changes) absl::StrAppend(&key, "\n", change.path, "\n", change.value);
    const auto [entry, is_new] = tried_.try_emplace({std::move(key), excused_});
    if (is_new) entry->second = trials_.Try(fix.checked, may_search);
    return entry->second;
  }

  std::optional<Fix> Make(const Edit& edit, int size) {
    if (trials_.IsSpent()) return std::nullopt;
    Draft draft(*program_.scenario);
    // Before the edit, which may add or replace steps.
    DropAssertions(program_, dropped_, draft);
    for (const Step* step : excused_) draft.StepFor(step).excused = true;
    ForEachStep(draft.scenario().steps, [&](Step& step) {
      auto* expect = std::get_if<ExpectStep>(&step.action);
      if (expect != nullptr && !excused_.empty()) expect->only_if_reached = true;
    });
    edit.apply(draft, size);
    DropLibraryChores(end_, diagnosis_, draft);
    if (edit.kind != "setting") ExpandFrameworksAgain(draft);
    if (draft.is_spoiled()) return std::nullopt;
    Fix fix = std::move(draft).Finish(edit.kind);
    fix.solves_everything = !sets_others_aside_;
    return fix;
  }

  const World& end_;
  const Program& program_;
  const std::vector<Diagnosis>& all_;
  const Diagnosis& diagnosis_;
  Trials& trials_;
  TriedEdits& tried_;
  std::vector<Fix> fixes_;
  bool sets_others_aside_ = false;
  std::set<const Step*> excused_;
  std::set<const AssertionSpec*> dropped_;
};

}  // namespace

absl::Status FindFixes(const RunResult& run, Explanation& explanation, const Deadline& deadline) {
  std::vector<Diagnosis>& diagnoses = explanation.diagnoses;
  if (diagnoses.empty() || diagnoses.front().code == Code::kStartsAfterScaling) return absl::OkStatus();
  Trials trials(*run.state.world.program, deadline);
  TriedEdits tried;
  for (size_t i = 0; i < std::min(diagnoses.size(), kMostFixed); ++i) {
    if (diagnoses[i].code == Code::kStartsAfterScaling) break;
    // No change can be checked against what the dump does not show.
    if (diagnoses[i].code == Code::kHeldUnseen) continue;
    diagnoses[i].fixes = FixFinder(run.state.world, diagnoses, diagnoses[i], trials, tried).Run();
    explanation.fixes_timed_out = trials.has_timed_out() || deadline.IsPast();
  }
  return trials.status();
}

}  // namespace pgsim::sim
