#include "sim/check/judge/assertions.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/check/judge/forced_splits.h"

namespace pgsim::sim {
namespace {

using Subjects = std::vector<Subject>;

bool Compare(int64_t actual, Comparison comparison, int64_t bound) {
  switch (comparison) {
    case Comparison::kEqual:
      return actual == bound;
    case Comparison::kNotEqual:
      return actual != bound;
    case Comparison::kLess:
      return actual < bound;
    case Comparison::kAtMost:
      return actual <= bound;
    case Comparison::kGreater:
      return actual > bound;
    case Comparison::kAtLeast:
      break;
  }
  return actual >= bound;
}

bool MeetsBound(const World& world, AssertionKind kind, const Subject& subject, const Bound& bound) {
  if (IsAboutTime(kind)) {
    const Timing timing = TimingOf(world, subject);
    const Time start = kind == AssertionKind::kWaited ? timing.submitted_at : 0;
    return timing.started_at != kNever &&
           Compare(timing.started_at - start, bound.comparison, ToTime(bound.value));
  }
  const NodeId node = NodeOf(world, subject);
  const ResourceId resource = world.program->topology.resources.Find(bound.resource);
  const Amount actual = kind == AssertionKind::kNodeFree ? world.cluster.Free(node, resource)
                                                         : world.cluster.Total(node, resource);
  return Compare(actual, bound.comparison, ToAmount(bound.value));
}

// How far along a state is: not submitted, waiting, started or over.
enum class Milestone : uint8_t { kUnmade, kWaiting, kStarted, kOver };

Milestone MilestoneOf(std::string_view state) {
  if (state == "NOT_SUBMITTED") return Milestone::kUnmade;
  if (state == "PENDING" || state == "RESCHEDULING") return Milestone::kWaiting;
  return state == "CREATED" || state == "RUNNING" ? Milestone::kStarted : Milestone::kOver;
}

bool HasMilestones(const Subject& subject) {
  return subject.kind != SubjectKind::kNode && subject.kind != SubjectKind::kHostJob;
}

bool IsYetToStart(const World& world, const Subject& subject) {
  if (!HasMilestones(subject) || MilestoneOf(StateOf(world, subject)) >= Milestone::kStarted) return false;
  // A group that has lost some bundles keeps the rest.
  return subject.kind != SubjectKind::kBundle || NodeOf(world, subject) == kNone;
}

// A copy of a job frees what it made as soon as all of that has started, so no rest need see it running.
bool StartedAndWasFreed(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kGroup) {
    const Group& group = world.groups[world.LatestOf(subject.group())];
    return group.state == GroupState::kRemoved && !group.left_waiting;
  }
  const WorkId id = WorkOf(world, subject);
  return id != kNone && world.work[id].state == WorkState::kDead && IsOnPurpose(world.work[id].cause) &&
         !world.work[id].left_waiting;
}

bool MayYetReach(const World& world, const Subject& subject, const std::string& state, bool was_put_off) {
  if (!HasMilestones(subject) || MilestoneOf(StateOf(world, subject)) >= MilestoneOf(state)) return false;
  // What runs on a timer is no later than it would be alone.
  const WorkId work = WorkOf(world, subject);
  return was_put_off || work == kNone || world.work[work].ends_at == kNever ||
         world.work[work].ends_at == world.now;
}

// Such a step describes the wait itself.
bool ExpectsNoPlace(const Assertion& assertion) {
  return assertion.spec->kind == AssertionKind::kState
             ? MilestoneOf(assertion.spec->word) < Milestone::kStarted
             : std::count(assertion.nodes.begin(), assertion.nodes.end(), kNone) > 0;
}

template <typename Predicate>
bool AnySubject(const Assertion& assertion, const Predicate& holds) {
  for (const SubjectRange& range : assertion.subjects) {
    for (Subject subject = range.first; subject.index < range.first.index + range.count; ++subject.index) {
      if (holds(subject)) return true;
    }
  }
  return false;
}

// For the assertions that each subject meets or breaks by itself.
std::optional<Breach> BreachBy(const World& world, const Assertion& assertion, const Subject& subject,
                               size_t position) {
  const AssertionSpec& spec = *assertion.spec;
  const NodeId node = NodeOf(world, subject);
  bool holds = node != kNone || !IsAboutPlace(spec.kind) || subject.kind == SubjectKind::kHostJob;
  if (spec.kind == AssertionKind::kExitCode) holds = ExitCodeOf(HostJobOf(world, subject)) == spec.number;
  if (spec.kind == AssertionKind::kState) holds = spec.word == StateOf(world, subject);
  if (spec.kind == AssertionKind::kNode) holds = node == assertion.nodes[0];
  if (spec.kind == AssertionKind::kNodes) holds = node == assertion.nodes[position];
  if (spec.kind == AssertionKind::kGpuIds) holds = holds && GpuIdsOf(world, subject) == spec.gpu_ids;
  if (IsAboutLabels(spec.kind)) {
    holds = holds && world.program->topology.Label(node, spec.word) != nullptr;
  }
  if (spec.kind == AssertionKind::kSameGpu) holds = holds && !DevicesOf(world, subject, true).empty();
  if (!holds) return Breach{{subject}};
  for (const Bound& bound : spec.bounds) {
    if (!MeetsBound(world, spec.kind, subject, bound)) return Breach{{subject}, &bound};
  }
  return std::nullopt;
}

template <typename KeyOf>
std::optional<Breach> FirstDifference(const Subjects& subjects, size_t block, const KeyOf& key_of) {
  for (size_t position = 0; position < subjects.size(); ++position) {
    const Subject& first = subjects[position - position % block];
    if (key_of(subjects[position]) != key_of(first)) return Breach{{first, subjects[position]}};
  }
  return std::nullopt;
}

template <typename KeysOf>
std::optional<Breach> FirstClash(const Subjects& subjects, const KeysOf& keys_of) {
  std::map<typename decltype(keys_of(Subject()))::value_type, Subject> holders;
  for (const Subject& subject : subjects) {
    for (const auto& key : keys_of(subject)) {
      const auto [holder, added] = holders.try_emplace(key, subject);
      if (!added) return Breach{{holder->second, subject}};
    }
  }
  return std::nullopt;
}

bool SeesWhatItShould(const World& world, const Environments& environments, const AssertionSpec& spec,
                      const Subject& subject) {
  if (spec.kind == AssertionKind::kLocalRanks) {
    const std::optional<std::string> opened = environments.OpenedByLocalRank(subject);
    const std::string resource = world.program->node_specs[NodeOf(world, subject)]->vendor->resource;
    const std::vector<Device> held = DevicesOf(world, subject);
    return std::any_of(held.begin(), held.end(), [&](const Device& device) {
      return device.id == opened && world.program->topology.resources.name(device.resource) == resource;
    });
  }
  const ProcessEnvironment process = environments.Of(subject);
  return std::all_of(spec.variables.begin(), spec.variables.end(),
                     [&](const auto& variable) { return process.Has(variable.first, variable.second); });
}

std::optional<Breach> FirstWrongView(const World& world, const AssertionSpec& spec,
                                     const Subjects& subjects) {
  const Environments environments(world);
  for (const Subject& subject : subjects) {
    if (!SeesWhatItShould(world, environments, spec, subject)) return Breach{{subject}};
  }
  return std::nullopt;
}

std::optional<Breach> TooManyNodes(const World& world, const Subjects& subjects, int most) {
  std::map<NodeId, Subject> first_on;
  for (const Subject& subject : subjects) first_on.try_emplace(NodeOf(world, subject), subject);
  if (std::ssize(first_on) <= most) return std::nullopt;
  Breach breach;
  for (const auto& [node, subject] : first_on) breach.witnesses.push_back(subject);
  return breach;
}

}  // namespace

bool IsPremature(const World& world, const std::vector<Assertion>& assertions, bool was_put_off) {
  const bool needs_places = std::none_of(assertions.begin(), assertions.end(), ExpectsNoPlace);
  return std::any_of(assertions.begin(), assertions.end(), [&](const Assertion& assertion) {
    const AssertionSpec& spec = *assertion.spec;
    if (spec.kind == AssertionKind::kState) {
      return spec.is_patient && AnySubject(assertion, [&](const Subject& s) {
               return MayYetReach(world, s, spec.word, was_put_off);
             });
    }
    return needs_places && AnySubject(assertion, [&](const Subject& s) { return IsYetToStart(world, s); });
  });
}

std::optional<Breach> FindBreach(const World& world, const Assertion& assertion, bool was_put_off) {
  const AssertionSpec& spec = *assertion.spec;
  const Subjects subjects = Flatten(assertion.subjects);
  const bool is_late =
      was_put_off && spec.kind == AssertionKind::kState && MilestoneOf(spec.word) == Milestone::kStarted;
  for (size_t position = 0; position < subjects.size(); ++position) {
    if (is_late && StartedAndWasFreed(world, subjects[position])) continue;
    if (auto breach = BreachBy(world, assertion, subjects[position], position)) return breach;
  }
  const auto node = [&](const Subject& s) { return NodeOf(world, s); };
  const auto label = [&](const Subject& s) { return *world.program->topology.Label(node(s), spec.word); };
  const auto devices = [&](const Subject& s) {
    return DevicesOf(world, s, spec.kind != AssertionKind::kDistinctDevices);
  };
  switch (spec.kind) {
    case AssertionKind::kMaxNodes:
      return TooManyNodes(world, subjects, spec.number);
    case AssertionKind::kSameNodeBlocks:
      if (spec.allows_forced_splits && AreSplitsForced(world, subjects, spec.number)) return std::nullopt;
      return FirstDifference(subjects, spec.number, node);
    case AssertionKind::kSameLabelBlocks:
      return FirstDifference(subjects, spec.number, label);
    case AssertionKind::kSameNode:
      return FirstDifference(subjects, subjects.size(), node);
    case AssertionKind::kSameLabel:
      return FirstDifference(subjects, subjects.size(), label);
    case AssertionKind::kSameGpu:
      return FirstDifference(subjects, subjects.size(), devices);
    case AssertionKind::kDistinctNodes:
      return FirstClash(subjects, [&](const Subject& s) { return std::vector{node(s)}; });
    case AssertionKind::kDistinctLabels:
      return FirstClash(subjects, [&](const Subject& s) { return std::vector{label(s)}; });
    case AssertionKind::kDistinctGpus:
    case AssertionKind::kDistinctDevices:
      return FirstClash(subjects, devices);
    case AssertionKind::kEnvironment:
    case AssertionKind::kLocalRanks:
      return FirstWrongView(world, spec, subjects);
    case AssertionKind::kState:  // Each subject has met these by itself.
    case AssertionKind::kNode:
    case AssertionKind::kNodes:
    case AssertionKind::kGpuIds:
    case AssertionKind::kNodeResources:
    case AssertionKind::kNodeFree:
    case AssertionKind::kStartedAt:
    case AssertionKind::kWaited:
    case AssertionKind::kExitCode:
      break;
  }
  return std::nullopt;
}

}  // namespace pgsim::sim
