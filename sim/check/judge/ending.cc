#include "sim/check/judge/ending.h"

#include <algorithm>
#include <string>

#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// The state that the last expectation on each group and piece of work names.
class Excuses {
 public:
  explicit Excuses(const World& world) : groups_(world.program->groups.size()), work_(world.work.size()) {
    for (const Expectation& expectation : world.program->expectations) {
      for (const Assertion& assertion : expectation.assertions) {
        if (assertion.spec->kind != AssertionKind::kState) continue;
        for (const Subject& subject : Flatten(assertion.subjects))
          Note(world, subject, &assertion.spec->word);
      }
    }
  }

  bool Cover(const Group& group) const {
    const std::string* word = groups_[group.origin];
    return Names(word, NameOf(group.state)) || (group.left_waiting && NamesAWait(word));
  }
  bool Cover(WorkId id, const Work& work) const {
    return Names(work_[id], NameOf(work.state)) ||
           (work.left_waiting && IsOnPurpose(work.cause) && NamesAWait(work_[id]));
  }

 private:
  static bool Names(const std::string* word, const char* state) { return word != nullptr && *word == state; }
  static bool NamesAWait(const std::string* word) {
    return Names(word, "PENDING") || Names(word, "RESCHEDULING");
  }

  void Note(const World& world, const Subject& subject, const std::string* word) {
    if (subject.kind == SubjectKind::kGroup) {
      groups_[subject.index] = word;
    } else if (const WorkId work = WorkOf(world, subject); work != kNone) {
      work_[work] = word;
    } else if (subject.kind == SubjectKind::kRank && subject.index == 0) {
      // Until ranks are given, any worker may become rank 0.
      for (const WorkId worker : world.program->rankings[subject.owner].workers) work_[worker] = word;
    }
  }

  std::vector<const std::string*> groups_;
  std::vector<const std::string*> work_;
};

// Its caller minds only if Ray gives up on a request.
bool CanBeDoneWithout(const World& world, WorkId id) {
  const Work& work = world.work[id];
  return world.program->PlanOf(id).is_optional && (!work.left_waiting || IsOnPurpose(work.cause)) &&
         work.state != WorkState::kRejected;
}

bool EndedBadly(const Work& work) {
  return work.state == WorkState::kPending || work.state == WorkState::kRejected ||
         (work.state == WorkState::kDead && !IsOnPurpose(work.cause));
}

bool HasPending(const World& world) {
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    if (world.work[id].state == WorkState::kPending && !CanBeDoneWithout(world, id)) return true;
  }
  return std::any_of(world.groups.begin(), world.groups.end(),
                     [](const Group& group) { return IsWaiting(group); });
}

// A wait for something pending is that thing's failure. These waits have no such cause.
std::vector<ScriptId> HungScripts(const World& world) {
  if (world.awaited.empty()) return {};
  const bool all = !world.reached_horizon && !HasPending(world);
  std::vector<ScriptId> scripts;
  for (const auto& [target, waiter] : world.awaited) {
    if (all || (target.kind == Awaited::kAnyBundle &&
                world.groups[world.LatestOf(target.party.group)].state == GroupState::kRemoved)) {
      scripts.push_back(waiter.thread);
    }
  }
  std::sort(scripts.begin(), scripts.end());
  scripts.erase(std::unique(scripts.begin(), scripts.end()), scripts.end());
  return scripts;
}

}  // namespace

bool WasLeftWaiting(const World& world, const Party& party) {
  if (world.MakerOf(party) == kNone && world.program->has_own_expectations) return false;
  if (party.group != kNone) return world.groups[party.group].left_waiting;
  return world.work[party.work].left_waiting && IsOnPurpose(world.work[party.work].cause);
}

bool HasWaiters(const World& world) {
  return HasPending(world) ||
         std::any_of(world.scripts.begin() + 1, world.scripts.end(),
                     [](const Script& script) { return script.state != ScriptState::kIdle; });
}

std::vector<LooseEnd> FindBadEnds(const World& world) {
  std::vector<LooseEnd> ends;
  // At the horizon, what waits might yet have started.
  const bool waits_count = !world.reached_horizon;
  for (GroupId id{0}; id < std::ssize(world.groups); ++id) {
    const Group& group = world.groups[id];
    if (group.state == GroupState::kRejected || (waits_count && IsWaiting(group)) ||
        WasLeftWaiting(world, {.group = id}))
      ends.push_back({.group = id});
  }
  for (WorkId id{0}; id < std::ssize(world.work); ++id) {
    const Work& work = world.work[id];
    const bool is_bad = EndedBadly(work) || WasLeftWaiting(world, {.work = id});
    if (is_bad && (waits_count || work.state != WorkState::kPending) && !CanBeDoneWithout(world, id))
      ends.push_back({.work = id});
  }
  for (const ScriptId script : HungScripts(world)) ends.push_back({.script = script});
  return ends;
}

const Step& StepOf(const World& world, const LooseEnd& end) {
  if (end.group != kNone) return *world.GroupPlanOf(end.group).step;
  return *(end.work != kNone ? world.program->PlanOf(end.work).step
                             : world.CurrentInstruction(end.script).step);
}

std::vector<LooseEnd> FindLooseEnds(const World& world) {
  std::vector<LooseEnd> ends = FindBadEnds(world);
  if (ends.empty()) return ends;
  const Excuses excuses(world);
  std::erase_if(ends, [&](const LooseEnd& end) {
    if (StepOf(world, end).excused) return true;
    if (end.group != kNone) return excuses.Cover(world.groups[end.group]);
    const WorkId work = end.work != kNone ? end.work : world.program->scripts[end.script].owner;
    return work != kNone && excuses.Cover(work, world.work[work]);
  });
  return ends;
}

}  // namespace pgsim::sim
