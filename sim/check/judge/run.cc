#include "sim/check/judge/run.h"

#include <algorithm>
#include <utility>

#include "sim/check/judge/audit.h"
#include "sim/ray/core/work.h"

namespace pgsim::sim {
namespace {

// An audit reads the whole state. Up to this size every step gets one.
constexpr int64_t kLargestAlwaysAudited = 5000;
// Beyond it, audits are so rare that they cost about as much as the steps between them.
constexpr int64_t kAuditedSizePerStep = 20;
constexpr size_t kMostKeptWorlds = 4;

// The scenario's own expectations describe the cluster before it loses a node.
bool IsOvertakenByLoss(const World& world, int32_t expectation) {
  return world.loss_phase == LossPhase::kOverEarly &&
         world.program->expectations[expectation].script == kRootScript;
}

Failing FailingOf(const World& world, const LooseEnd& end) {
  if (end.script != kNone) return Failing::kWaitsForEver;
  if (end.group != kNone) {
    return world.groups[end.group].created_at != kNever ? Failing::kDoesNotSurvive : Failing::kDoesNotStart;
  }
  const Work& work = world.work[end.work];
  const bool was_lost = work.losses > 0 || (work.state == WorkState::kDead && !work.left_waiting);
  return was_lost ? Failing::kDoesNotSurvive : Failing::kDoesNotStart;
}

}  // namespace

bool Judge::Advance(Chooser& chooser) {
  has_kept_this_event_ = false;
  if (sim::Advance(state_.world, chooser, *this)) return status_.ok();
  if (!state_.world.reached_horizon) DecideWhatWasPutOff(true);
  if (status_.ok() && state_.unaudited_steps > 0) status_ = Audit(state_.world);
  return false;
}

void Judge::OnExpectation(const World& world, int32_t id) {
  const Expectation& expectation = world.program->expectations[id];
  // What a host watches is judged at every grant, and reported once.
  if (expectation.script == kNone && state_.marks[id] == Mark::kBroken) return;
  if (IsOvertakenByLoss(world, id)) return;
  std::vector<int32_t>& put_off = state_.put_off;
  const auto position = std::lower_bound(put_off.begin(), put_off.end(), id);
  if (expectation.script == kNone || !IsPremature(world, expectation.assertions, false)) {
    Decide(id, false);
  } else if (position == put_off.end() || *position != id) {
    put_off.insert(position, id);
  }
}

void Judge::Decide(int32_t expectation, bool was_put_off) {
  const World& world = state_.world;
  Mark& mark = state_.marks[expectation];
  if (mark == Mark::kUnreached) mark = Mark::kHeld;
  for (const Assertion& assertion : world.program->expectations[expectation].assertions) {
    const std::optional<Breach> breach = FindBreach(world, assertion, was_put_off);
    if (!breach) continue;
    mark = Mark::kBroken;
    state_.has_broken_assertion = true;
    if (evidence_ == nullptr) break;
    const bool keeps_world = evidence_->broken.size() < kMostKeptWorlds && IsAboutPlace(assertion.spec->kind);
    evidence_->broken.push_back({expectation, &assertion, *breach, DescribeBreach(world, assertion, *breach),
                                 keeps_world ? std::make_shared<World>(world) : nullptr});
    break;
  }
  if (listener_ != nullptr) listener_->OnExpectation(world, expectation);
}

void Judge::DecideWhatWasPutOff(bool is_over) {
  const World& world = state_.world;
  for (const int32_t id : std::exchange(state_.put_off, {})) {
    if (IsOvertakenByLoss(world, id)) continue;
    if (!is_over && IsPremature(world, world.program->expectations[id].assertions, true)) {
      state_.put_off.push_back(id);
    } else {
      Decide(id, true);
    }
  }
}

void Judge::OnNotice(const World& world, const Notice& notice) {
  if (listener_ != nullptr) listener_->OnNotice(world, notice);
  const Party party{notice.group, notice.work};
  if (evidence_ == nullptr || evidence_->before_giving_up.size() == kMostKeptWorlds) return;
  // A framework gives up at once if too little is free, and the holders may be gone by the end.
  if (notice.kind == NoticeKind::kGroupRejected && !world.GroupPlanOf(notice.group).rejection)
    return evidence_->before_giving_up.push_back(std::make_shared<World>(world));
  if (notice.kind != NoticeKind::kEnding || has_kept_this_event_) return;
  has_kept_this_event_ = IsWaiting(world, party) || (party.work != kNone && OwnsWhatWaits(world, party.work));
  if (has_kept_this_event_) evidence_->before_giving_up.push_back(std::make_shared<World>(world));
}

void Judge::OnRest(const World& world) {
  if (!state_.put_off.empty()) DecideWhatWasPutOff(false);
  const int64_t size = world.program->size();
  if (++state_.unaudited_steps * kAuditedSizePerStep >= size || size <= kLargestAlwaysAudited) {
    state_.unaudited_steps = 0;
    status_.Update(Audit(world));
  }
  if (listener_ != nullptr) listener_->OnRest(world);
}

void Judge::OnTrace(const World& world, const TraceEvent& traced) {
  if (listener_ != nullptr) listener_->OnTrace(world, traced);
}

const char* NameOf(RunVerdict verdict) {
  constexpr const char* kNames[] = {"pass", "fail", "unknown"};
  return kNames[static_cast<int>(verdict)];
}

bool IsMissed(const RunState& state, int32_t expectation) {
  const Program& program = *state.world.program;
  const Step& step = *program.expect_steps[program.expectations[expectation].source];
  return state.marks[expectation] == Mark::kUnreached && !state.world.reached_horizon &&
         !IsOvertakenByLoss(state.world, expectation) && !std::get<ExpectStep>(step.action).only_if_reached;
}

std::vector<Mark> MarksBySource(const RunState& state) {
  const Program& program = *state.world.program;
  std::vector<Mark> marks(program.expect_steps.size());
  for (int32_t expectation = 0; expectation < std::ssize(state.marks); ++expectation) {
    Mark& mark = marks[program.expectations[expectation].source];
    mark = std::max(mark, IsMissed(state, expectation) ? Mark::kBroken : state.marks[expectation]);
  }
  return marks;
}

RunVerdict VerdictOf(const RunState& state) {
  const std::vector<Mark> marks = MarksBySource(state);
  if (std::count(marks.begin(), marks.end(), Mark::kBroken) > 0 || !FindLooseEnds(state.world).empty()) {
    return RunVerdict::kFail;
  }
  return state.world.reached_horizon && HasWaiters(state.world) ? RunVerdict::kUnknown : RunVerdict::kPass;
}

Failing FailingOf(const RunState& state) {
  Failing gravest = Failing::kNot;
  for (const LooseEnd& end : FindLooseEnds(state.world))
    gravest = std::max(gravest, FailingOf(state.world, end));
  const std::vector<Mark> marks = MarksBySource(state);
  for (size_t source = 0; source < marks.size(); ++source) {
    if (marks[source] != Mark::kBroken) continue;
    const std::vector<AssertionSpec>& assertions =
        std::get<ExpectStep>(state.world.program->expect_steps[source]->action).assertions;
    const bool is_invariant =
        std::all_of(assertions.begin(), assertions.end(),
                    [](const AssertionSpec& assertion) { return IsAboutPlace(assertion.kind); });
    gravest = std::max(gravest, is_invariant ? Failing::kInvariant : Failing::kExpectation);
  }
  return gravest;
}

absl::Status RunToEnd(RunResult& run, Chooser& chooser, Observer* listener) {
  Judge judge(run.state, &run.evidence, listener);
  while (judge.Advance(chooser)) {
  }
  run.verdict = VerdictOf(run.state);
  return judge.status();
}

absl::StatusOr<RunResult> RunOnce(const Program& program, Chooser& chooser, Observer* listener) {
  RunResult run{RunState(program)};
  PGSIM_RETURN_IF_ERROR(RunToEnd(run, chooser, listener));
  return run;
}

}  // namespace pgsim::sim
