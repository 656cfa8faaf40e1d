#include "sim/check/judge/facts.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/check/judge/ending.h"

namespace pgsim::sim {
namespace {

const Group& LatestGroup(const World& world, GroupId plan) { return world.groups[world.LatestOf(plan)]; }

}  // namespace

WorkId WorkOf(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kWork) return subject.work();
  if (subject.kind != SubjectKind::kRank || world.rankings[subject.owner].empty()) return kNone;
  return world.rankings[subject.owner][subject.index].work;
}

std::vector<Subject> JobsOn(const Program& program, HostId host) {
  const HostPlan& plan = program.hosts[host];
  const auto first = static_cast<HostJobId>(plan.owners.size());
  return Flatten({{{SubjectKind::kHostJob, host, first}, static_cast<int32_t>(plan.tenants.size()) - first}});
}

const HostJob& HostJobOf(const World& world, const Subject& job) {
  return world.hosts[job.owner].jobs[job.index];
}

std::optional<int> ExitCodeOf(const HostJob& job) {
  return job.state == HostJobState::kStarting ? std::nullopt : job.exit_code;
}

const char* StateOf(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kHostJob)
    return kHostJobStates[static_cast<int>(HostJobOf(world, subject).state)];
  if (subject.kind == SubjectKind::kNode) return NameOf(world.cluster.state(subject.node()));
  if (subject.kind == SubjectKind::kGroup) return NameOf(LatestGroup(world, subject.group()).state);
  if (subject.kind == SubjectKind::kBundle) return NameOf(LatestGroup(world, subject.group()).state);
  const WorkId work = WorkOf(world, subject);
  return NameOf(work == kNone ? WorkState::kPending : world.work[work].state);
}

NodeId NodeOf(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kNode) return subject.node();
  if (subject.kind == SubjectKind::kBundle)
    return LatestGroup(world, subject.group()).bundles[subject.index].node;
  const WorkId work = WorkOf(world, subject);
  return work == kNone ? kNone : world.work[work].node;
}

std::vector<int> GpuIdsOf(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kHostJob) {
    const HostJob& job = HostJobOf(world, subject);
    const std::set<int> granted(job.taken.begin(), job.taken.end());
    return job.WasGranted() ? std::vector(granted.begin(), granted.end()) : std::vector<int>();
  }
  if (subject.kind == SubjectKind::kBundle)
    return GpuIdsOf(LatestGroup(world, subject.group()).bundles[subject.index]);
  const WorkId work = WorkOf(world, subject);
  return work == kNone ? std::vector<int>() : GpuIdsOf(world.work[work]);
}

std::vector<int> BundlesOf(const World& world, WorkId work) {
  std::set<int> bundles = {world.program->PlanOf(work).BundleOf(work)};
  for (const Charge& charge : world.work[work].charges) bundles.insert(charge.bundle);
  bundles.erase(kNone);
  return {bundles.begin(), bundles.end()};
}

std::optional<Time> Timing::Waited(Time now) const {
  if (started_at == kNever && !is_waiting) return std::nullopt;
  return std::min(started_at, now) - submitted_at;
}

Timing TimingOf(const Work& work) {
  return {work.submitted_at, work.started_at, work.state == WorkState::kPending};
}

Timing TimingOf(const Group& group) { return {group.submitted_at, group.created_at, IsWaiting(group)}; }

Timing TimingOf(const World& world, const Subject& subject) {
  if (subject.kind == SubjectKind::kGroup) return TimingOf(LatestGroup(world, subject.group()));
  const WorkId work = WorkOf(world, subject);
  return work == kNone ? Timing() : TimingOf(world.work[work]);
}

std::vector<std::vector<NodeId>> GatherBy(const std::vector<NodeId>& nodes,
                                          absl::FunctionRef<Digest(NodeId)> key_of) {
  std::map<Digest, size_t> position_of;
  std::vector<std::vector<NodeId>> kinds;
  for (const NodeId node : nodes) {
    const auto [position, added] = position_of.try_emplace(key_of(node), kinds.size());
    (added ? kinds.emplace_back() : kinds[position->second]).push_back(node);
  }
  return kinds;
}

std::vector<std::vector<NodeId>> GatherAlike(const World& world, const std::vector<NodeId>& nodes,
                                             bool singly) {
  return GatherBy(nodes, [&](NodeId node) {
    Digest key =
        DigestOf(world.program->topology.nodes[node].type, world.cluster.state(node), singly ? node : kNone);
    for (const Amount free : world.cluster.Row(node)) key.Add(free);
    return key;
  });
}

std::string NameNodes(const Program& program, const std::vector<NodeId>& nodes) {
  const std::string& first = program.NodeName(nodes.front());
  if (nodes.size() == 1) return first;
  return first + " and " +
         (nodes.size() == 2 ? program.NodeName(nodes[1]) : absl::StrCat(nodes.size() - 1, " like it"));
}

std::string NameCopies(const Program& program, const std::vector<WorkId>& copies) {
  const WorkPlan& plan = program.PlanOf(copies.front());
  std::vector<int> indices;
  indices.reserve(copies.size());
  for (const WorkId copy : copies) indices.push_back(copy - plan.first);
  return plan.numbered ? absl::StrCat(plan.name, "[", RangesOf(indices), "]") : plan.name;
}

std::string PlacementText(const Program& program, const std::vector<NodeId>& nodes, size_t most_nodes,
                          const std::string& noun) {
  std::map<NodeId, std::vector<int>> bundles;
  for (int bundle = 0; bundle < std::ssize(nodes); ++bundle) {
    if (nodes[bundle] != kNone) bundles[nodes[bundle]].push_back(bundle);
  }
  std::vector<std::string> parts;
  size_t count = 0;
  for (int bundle = 0; bundle < std::ssize(nodes); ++bundle) {
    if (nodes[bundle] == kNone || bundles[nodes[bundle]].front() != bundle) continue;
    parts.push_back(RangesOf(bundles[nodes[bundle]]) + " on " + program.NodeName(nodes[bundle]));
    count += bundles[nodes[bundle]].size();
  }
  return noun + (count == 1 ? " " : "s ") + ListOf(parts, most_nodes);
}

std::string GroupName(const World& world, GroupId group) {
  const bool superseded = world.LatestOf(world.groups[group].origin) != group;
  return world.GroupPlanOf(group).name + (superseded ? " (before the restart)" : "");
}

}  // namespace pgsim::sim
