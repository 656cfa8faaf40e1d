#include "sim/explain/trials.h"

#include <algorithm>
#include <utility>

#include "sim/check/search/check.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

// For one list of edits, in the units of CostOfARun. A trial takes between the two amounts from it.
constexpr int64_t kTrialEffort = 600'000;
constexpr int64_t kLeastForATrial = 1000;
constexpr int64_t kMostForATrial = 30'000;
constexpr int64_t kCostOfALargeRun = 400;
// States, for a scenario of size 1; larger ones get fewer.
constexpr int64_t kStateEffort = 400'000;
constexpr int64_t kMostStates = 3000;
// So many searches of each list may need, and get, this many times the states.
constexpr int kLongSearches = 2;
constexpr int64_t kLongFactor = 16;
// Likewise, the searches that may end undecided before only proofs are tried.
constexpr int64_t kFutileEffort = 2000;
constexpr int64_t kMostFutile = 12;
constexpr int kFewCopies = 3;

// Each group, and each piece of work that is not tied to a bundle, is weighed against every node; and each
// waiting group is tried again after every other.
int64_t CostOfARun(const Program& program) {
  int64_t decisions = std::ssize(program.groups) * (1 + std::ssize(program.groups) / 8);
  for (const WorkPlan& plan : program.plans) decisions += plan.group == kNone ? plan.count : 0;
  return program.size() + decisions * std::max(8, int32_t{program.topology.node_count()}) / 64;
}

// Copies that end by themselves take turns, so their number seldom decides whether they start.
bool IsQueue(const WorkStep& work) { return work.kind != WorkKind::kActor && work.count > kFewCopies; }

void Shrink(Scenario& scenario) {
  ForEachStep(scenario.steps, [](Step& step) {
    auto* work = std::get_if<WorkStep>(&step.action);
    if (work != nullptr && IsQueue(*work)) work->count = kFewCopies;
  });
}

bool HasQueue(const Program& program) {
  return std::ranges::any_of(program.plans, [](const WorkPlan& plan) { return IsQueue(plan.spec()); });
}

}  // namespace

Trials::Trials(const Program& original, const Deadline& deadline)
    : original_(original), whole_deadline_(deadline), is_large_(CostOfARun(original) > kCostOfALargeRun) {
  if (!is_large_) return;
  Scenario shrunk = *original.scenario;
  Shrink(shrunk);
  const auto program = Compile(std::move(shrunk));
  can_shrink_ = program.ok() && 3 * CostOfARun(**program) < CostOfARun(original);
}

void Trials::Renew(double share_of_time) {
  effort_ = kTrialEffort;
  long_searches_ = kLongSearches;
  deadline_ = whole_deadline_.Share(share_of_time);
}

bool Trials::IsSpent() {
  has_timed_out_ |= deadline_.IsPast();
  return effort_ <= 0 || !status_.ok() || deadline_.IsPast();
}

bool Trials::MayPass(Scenario scenario) {
  Shrink(scenario);
  return Decide(std::move(scenario), false) != Trial::kFails;
}

Trial Trials::Try(const Scenario& scenario, bool may_search) {
  return Decide(scenario, may_search && futile_searches_ < kMostFutile &&
                              futile_searches_ * original_.size() <= kFutileEffort);
}

Trial Trials::Decide(Scenario scenario, bool search) {
  const auto program = Compile(std::move(scenario));
  if (!program.ok()) return Trial::kFails;
  const int64_t cost = CostOfARun(**program);
  effort_ -= std::clamp(cost, kLeastForATrial, kMostForATrial);
  const int64_t states = std::clamp<int64_t>(kStateEffort / cost, 8, kMostStates);
  // A queue has too many orders for any search.
  const bool may_be_long = search && !is_large_ && long_searches_ > 0 && !HasQueue(**program);
  const absl::StatusOr<CheckResult> result =
      Check(**program, {.budget = may_be_long ? kLongFactor * states : states,
                        .goal = Goal::kAlwaysOrNot,
                        .search = search,
                        .deadline = deadline_.Share(0.5)});
  status_.Update(result.status());
  if (result.ok() && result->states > states) --long_searches_;
  if (!result.ok() || result->scenario.broke) return Trial::kFails;
  if (result->verdict == Verdict::kAlways) return Trial::kAlwaysPasses;
  futile_searches_ += search ? 1 : 0;
  return Trial::kUndecided;
}

}  // namespace pgsim::sim
