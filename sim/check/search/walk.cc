#include "sim/check/search/walk.h"

#include <algorithm>
#include <utility>

#include "sim/check/search/fingerprint.h"

namespace pgsim::sim {

absl::StatusOr<bool> Walker::Continue(Allowance& allowance) {
  deadline_ = allowance.deadline;
  if (!std::exchange(has_begun_, true)) {
    RunState start(program_);
    start.world.keeps_history = false;
    Descend(std::move(start), 0, {});
  }
  while (!forks_.empty() && status_.ok() && !visitor_.HasSeenEnough()) {
    if (allowance.IsSpent() || allowance.pause.IsPast() || std::ssize(forks_) > allowance.snapshots)
      return false;
    --allowance.states;
    TakeNextBranch();
  }
  PGSIM_RETURN_IF_ERROR(status_);
  return !was_cut_short_;
}

void Walker::OnExpectation(const World& world, int32_t expectation) {
  if (world.program->expectations[expectation].script == kRootScript)
    visitor_.OnMark(expectation, playing_->marks[expectation]);
}

// A branch counts for the first thing that it touches.
void Walker::OnNotice(const World& world, const Notice& notice) {
  if ((notice.group == kNone && notice.work == kNone) || !std::exchange(is_branch_uncounted_, false)) return;
  const Step* step =
      notice.work != kNone ? program_.PlanOf(notice.work).step : world.GroupPlanOf(notice.group).step;
  const int64_t branches = ++branches_[step];
  if (branches > branches_[busiest_]) busiest_ = step;
}

bool Walker::Play(RunState& state, Chooser& chooser) {
  playing_ = &state;
  Judge judge(state, nullptr, this);
  const bool went_on = judge.Advance(chooser);
  status_.Update(judge.status());
  return went_on;
}

Digest Walker::DigestOfState(const RunState& state) const {
  return Fingerprint(state.world, *symmetry_).OfState(state);
}

bool Walker::IsFirstVisit(const Digest& digest, int32_t depth) {
  const auto [entry, added] = visited_.try_emplace(digest, depth);
  if (added || !visitor_.WantsShortest() || depth >= entry->second) return added;
  entry->second = depth;
  return true;
}

void Walker::TakeNextBranch() {
  Fork& fork = forks_.back();
  RunState state = fork.state;
  fork.brancher.Begin(state.world);
  is_branch_uncounted_ = true;
  Play(state, fork.brancher);
  is_branch_uncounted_ = false;
  picks_.resize(fork.picks);
  fork.brancher.AppendPicks(picks_);
  const auto mattered = std::count_if(picks_.begin() + static_cast<ptrdiff_t>(fork.picks), picks_.end(),
                                      [](const Pick& pick) { return pick.matters; });
  const int32_t depth = fork.depth + static_cast<int32_t>(mattered);
  if (!fork.brancher.Next()) forks_.pop_back();
  if (!status_.ok() || !visitor_.IsWorthContinuing(state, depth)) return;
  const Digest digest = symmetry_ == nullptr ? Digest() : DigestOfState(state);
  if (symmetry_ == nullptr || IsFirstVisit(digest, depth)) Descend(std::move(state), depth, digest);
}

// Runs to the next event with branches. Snapshots cost more than events, so a scout runs ahead without any,
// and the state then follows it up to that event.
void Walker::Descend(RunState state, int32_t depth, const Digest& arrival) {
  RunState scout = state;
  Brancher brancher(symmetry_, visitor_.ForgetsOrders());
  Route straight;
  int64_t events = 0;
  for (;; ++events) {
    brancher.Reset();
    brancher.Begin(scout.world);
    const bool went_on = Play(scout, brancher);
    if (brancher.has_branches()) break;
    brancher.AppendPicks(straight.picks);
    if (!went_on) {
      picks_.insert(picks_.end(), straight.picks.begin(), straight.picks.end());
      if (status_.ok()) visitor_.OnEnd(scout, picks_, depth);
      return;
    }
    if (!visitor_.IsWorthContinuing(scout, depth)) return;
    was_cut_short_ |= deadline_.IsPast();
    if (was_cut_short_) return;
  }
  RouteChooser follower(straight, visitor_.ForgetsOrders());
  for (int64_t event = 0; event < events; ++event) Play(state, follower);
  if (events > 0 && symmetry_ != nullptr) {
    const Digest digest = DigestOfState(state);
    if (digest != arrival && !IsFirstVisit(digest, depth)) return;
  }
  picks_.insert(picks_.end(), straight.picks.begin(), straight.picks.end());
  forks_.push_back({std::move(state), std::move(brancher), picks_.size(), depth});
}

}  // namespace pgsim::sim
