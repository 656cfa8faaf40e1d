#include "sim/check/steering/guide.h"

#include <algorithm>

#include "sim/check/search/check.h"
#include "sim/ray/core/lease_queues.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kFirstRank = -1;
constexpr int64_t kLastRank = INT64_MAX;
// Each moment is found by reading the whole state.
constexpr int64_t kLargestGuided = 3000;
constexpr int64_t kSteeringEffort = 600'000;
constexpr size_t kMostGuides = 24;

// The group or work that a choice is about, if any.
Party PartyOfChoice(const Choice& choice) {
  if (choice.subject == kNone) return {};
  switch (choice.kind) {
    case ChoiceKind::kBundleTie:
    case ChoiceKind::kListedNode:
    case ChoiceKind::kUnheardNode:
    case ChoiceKind::kLabelValue:
    case ChoiceKind::kBundleOrder:
    case ChoiceKind::kBundleDevice:
      return {.group = GroupId(choice.subject)};
    case ChoiceKind::kRandomNode:
    case ChoiceKind::kDecidingNode:
    case ChoiceKind::kStaleNode:
    case ChoiceKind::kHasHeard:
    case ChoiceKind::kTopK:
      return {.work = WorkId(choice.subject)};
    case ChoiceKind::kNodeOrder:
    case ChoiceKind::kAddressOrder:
    case ChoiceKind::kIdleNode:
    case ChoiceKind::kRankOrder:
    case ChoiceKind::kNextInQueue:
    case ChoiceKind::kShuffle:
    case ChoiceKind::kResourceOrder:
    case ChoiceKind::kLossMoment:
    case ChoiceKind::kNextEvent:
      break;
  }
  return {};
}

}  // namespace

class Guide::Recorder final : public Chooser {
 public:
  Recorder(const Program& program, const Route& route, const CallKeys& keys, Guide& guide)
      : world_(program), route_(route), guide_(guide) {
    const auto key = [&](const std::string& name) { return keys.contains(name) ? keys.at(name) : 0; };
    for (WorkId id{0}; id < program.work_count(); ++id) work_keys_.push_back(key(program.WorkName(id)));
    for (const GroupPlan& group : program.groups) group_keys_.push_back(key(group.name));
  }

  void Run() {
    Observer nobody;
    while (Advance(world_, *this, nobody)) {
      for (WorkId id{0}; id < std::ssize(world_.work); ++id) Look(id);
      for (GroupId id{0}; id < std::ssize(world_.groups); ++id) Look(id);
    }
    for (auto& [owner, deeds] : guide_.deeds_) std::ranges::reverse(deeds);
  }

  size_t Choose(const Choice& choice) override {
    const size_t picked = route_.Choose(choice);
    if (choice.kind != ChoiceKind::kNextEvent)
      guide_.options_[{choice.kind, KeyOf(PartyOfChoice(choice))}].push_back(choice.option(picked));
    return picked;
  }

 private:
  CallKey KeyOf(const Party& party) const {
    if (party.work != kNone) return work_keys_[party.work];
    return party.group == kNone ? 0 : group_keys_[world_.groups[party.group].origin];
  }

  void Note(Deed deed, const Party& party, WorkId doer = kNone) {
    const Moment moment{deed, KeyOf(party)};
    if (guide_.ranks_.try_emplace(moment, guide_.ranks_.size()).second && doer != kNone)
      guide_.deeds_[work_keys_[doer]].push_back(moment);
  }

  void Look(WorkId id) {
    const Work& work = world_.work[id];
    const Party party{.work = id};
    if (work.state == WorkState::kNotSubmitted) return;
    Note(Deed::kCall, party, work.owner);
    if (!work.in_flight) Note(Deed::kArrive, party);
    if (work.node != kNone) Note(Deed::kStart, party);
    if (work.IsActive()) return;
    Note(Deed::kEnd, party,
         work.state == WorkState::kFinished ? id
         : work.cause == Cause::kKilled     ? work.owner
                                            : kNone);
    if (!work.lingers) Note(Deed::kRelease, party);
  }

  void Look(GroupId id) {
    const Group& group = world_.groups[id];
    const Party party{.group = id};
    if (group.state != GroupState::kNotSubmitted) Note(Deed::kCall, party, group.creator);
    if (group.created_at != kNever) Note(Deed::kStart, party);
    if (group.state == GroupState::kRemoved) Note(Deed::kEnd, party, group.creator);
  }

  World world_;
  RouteChooser route_;
  Guide& guide_;
  std::vector<CallKey> work_keys_;
  std::vector<CallKey> group_keys_;
};

Guide Guide::Following(const Program& program, const Route& route, const CallKeys& keys) {
  Guide guide;
  Recorder(program, route, keys, guide).Run();
  return guide;
}

int64_t Guide::RankOf(const Moment& moment) const {
  if (const auto found = ranks_.find(moment); found != ranks_.end()) return found->second;
  // What the schedule lacks altogether is not held back.
  return ranks_.contains({Deed::kCall, moment.second}) ? kLastRank : kFirstRank;
}

int64_t Guide::RankOf(const Session& session, const Event& event) const {
  const auto rank = [&](Deed deed, const Party& party) {
    return party == Party() ? kFirstRank : RankOf({deed, session.KeyOf(party)});
  };
  switch (event.kind) {
    case EventKind::kArrive:
      return rank(Deed::kArrive, {.work = event.work});
    case EventKind::kRelease:
      return rank(Deed::kRelease, {.work = event.work});
    case EventKind::kAttempt:
      return rank(Deed::kStart, {.group = event.at.group});
    case EventKind::kStart:
    case EventKind::kMove:
      return rank(Deed::kStart, {.work = HeadOf(session.world(), event.at)});
    case EventKind::kFinish:
    case EventKind::kResubmit:
    case EventKind::kBoot:
    case EventKind::kTimeout:
    case EventKind::kWake:
      break;
  }
  return kFirstRank;
}

int64_t Guide::RankOfThread(const Session& session, CallKey owner) {
  const auto is_done = [&](const Moment& moment) {
    const Party party = session.PartyOf(moment.second);
    if (party == Party() || moment.first == Deed::kCall) return party != Party();
    return party.work != kNone ? !session.world().work[party.work].IsActive()
                               : session.world().groups[party.group].state == GroupState::kRemoved;
  };
  std::vector<Moment>& deeds = deeds_[owner];
  while (!deeds.empty() && is_done(deeds.back())) deeds.pop_back();
  return deeds.empty() ? kFirstRank : RankOf(deeds.back());
}

size_t Guide::Choose(const Session& session, const Choice& choice) {
  if (choice.kind == ChoiceKind::kNextEvent || choice.kind == ChoiceKind::kNextInQueue) {
    std::vector<int64_t> ranks;
    for (size_t at = 0; at < choice.count; ++at) {
      ranks.push_back(choice.kind == ChoiceKind::kNextEvent
                          ? RankOf(session, EnabledAt(session.world(), at))
                          : RankOf({Deed::kStart, session.KeyOf({.work = WorkId(choice.option(at))})}));
    }
    return std::ranges::min_element(ranks) - ranks.begin();
  }
  const Party party = PartyOfChoice(choice);
  std::vector<int32_t>& taken = options_[{choice.kind, party == Party() ? 0 : session.KeyOf(party)}];
  for (auto wanted = taken.begin(); wanted != taken.end(); ++wanted) {
    for (size_t at = 0; at < choice.count; ++at) {
      if (choice.option(at) != *wanted) continue;
      taken.erase(wanted);
      return at;
    }
  }
  return 0;
}

absl::StatusOr<std::vector<Guide>> GuidesFor(const Program& program, const CallKeys& keys) {
  std::vector<Guide> guides;
  if (program.size() > kLargestGuided) return guides;
  const int64_t budget = kSteeringEffort / (program.size() + 100);
  PGSIM_ASSIGN_OR_RETURN(const CheckResult found, Check(program, {.budget = budget, .list_outcomes = true}));
  std::vector<EndState> ends = found.outcomes;
  if (found.failing) ends.insert(ends.begin(), {*found.failing, RunVerdict::kFail});
  std::ranges::stable_partition(ends, [](const EndState& end) { return end.verdict == RunVerdict::kFail; });
  if (found.passing) ends.insert(ends.begin() + (ends.empty() ? 0 : 1), {*found.passing, RunVerdict::kPass});
  for (const EndState& end : ends) {
    if (!end.route.seed && guides.size() < kMostGuides)
      guides.push_back(Guide::Following(program, end.route, keys));
  }
  return guides;
}

}  // namespace pgsim::sim
