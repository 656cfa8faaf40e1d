#include "sim/analysis/run.h"

#include <algorithm>

#include "sim/analysis/audit.h"

namespace pgsim::sim {
namespace {

// An audit reads the whole state. Up to this size every step gets one.
constexpr int64_t kLargestAlwaysAudited = 5000;
// Beyond it, audits are so rare that they cost about as much as the steps between them.
constexpr int64_t kAuditedSizePerStep = 20;
constexpr size_t kMostKeptWorlds = 4;

}  // namespace

bool Judge::Advance(Chooser& chooser) {
  if (sim::Advance(state_.world, chooser, *this)) return status_.ok();
  if (status_.ok() && state_.unaudited_steps > 0) status_ = Audit(state_.world);
  return false;
}

void Judge::OnExpectation(const World& world, int32_t expectation) {
  Mark& mark = state_.marks[expectation];
  // What a host watches is judged at every grant, and reported once.
  if (mark == Mark::kBroken && world.program->expectations[expectation].script == kNone) return;
  if (mark == Mark::kUnreached) mark = Mark::kHeld;
  for (const Claim& claim : world.program->expectations[expectation].claims) {
    const std::optional<Breach> breach = FindBreach(world, claim);
    if (!breach) continue;
    mark = Mark::kBroken;
    state_.has_broken_claim = true;
    if (broken_ == nullptr) break;
    const bool keeps_world = broken_->size() < kMostKeptWorlds && IsAboutPlace(claim.spec->kind);
    broken_->push_back({expectation, &claim, *breach, DescribeBreach(world, claim, *breach),
                        keeps_world ? std::make_shared<World>(world) : nullptr});
    break;
  }
  if (listener_ != nullptr) listener_->OnExpectation(world, expectation);
}

void Judge::OnRest(const World& world) {
  const int64_t size = world.program->size();
  if (++state_.unaudited_steps * kAuditedSizePerStep >= size || size <= kLargestAlwaysAudited) {
    state_.unaudited_steps = 0;
    status_.Update(Audit(world));
  }
  if (listener_ != nullptr) listener_->OnRest(world);
}

void Judge::OnHappening(const World& world, const Happening& happening) {
  if (listener_ != nullptr) listener_->OnHappening(world, happening);
}

const char* NameOf(RunVerdict verdict) {
  constexpr const char* kNames[] = {"pass", "fail", "unknown"};
  return kNames[static_cast<int>(verdict)];
}

bool IsMissed(const RunState& state, int32_t expectation) {
  const Program& program = *state.world.program;
  const Step& step = *program.expect_steps[program.expectations[expectation].source];
  return state.marks[expectation] == Mark::kUnreached && !state.world.reached_horizon &&
         !std::get<ExpectStep>(step.action).only_if_reached;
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

absl::Status RunToEnd(RunResult& run, Chooser& chooser, Observer* listener) {
  Judge judge(run.state, &run.broken, listener);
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
