// What is true of a group, bundle, piece of work, rank, node or host job at this moment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/interpreter/world.h"

namespace pgsim::sim {

// kNone unless it is work, or a rank that has been given.
WorkId WorkOf(const World& world, const Subject& subject);

// Without the owners that were there from the start.
std::vector<Subject> JobsOn(const Program& program, HostId host);
const HostJob& HostJobOf(const World& world, const Subject& job);
// Unset until its script has ended.
std::optional<int> ExitCodeOf(const HostJob& job);

const char* StateOf(const World& world, const Subject& subject);
// Where it is, or last was; kNone if it has no place.
NodeId NodeOf(const World& world, const Subject& subject);
std::vector<int> GpuIdsOf(const World& world, const Subject& subject);

// The bundles that work is tied to, or was charged to.
std::vector<int> BundlesOf(const World& world, WorkId work);

struct Timing {
  Time submitted_at = kNever;
  Time started_at = kNever;
  bool is_waiting = false;

  // Up to `now`, if it still waits. Unset for what ended without having started.
  std::optional<Time> Waited(Time now) const;
};

Timing TimingOf(const Work& work);
Timing TimingOf(const Group& group);
Timing TimingOf(const World& world, const Subject& subject);

// Nodes with equal keys, in the order of their first.
std::vector<std::vector<NodeId>> GatherBy(const std::vector<NodeId>& nodes,
                                          absl::FunctionRef<Digest(NodeId)> key_of);
// Nodes of one type and state with the same amounts free; or each by itself.
std::vector<std::vector<NodeId>> GatherAlike(const World& world, const std::vector<NodeId>& nodes,
                                             bool singly = false);
// `a`, `a and b`, or `a and 7 like it`.
std::string NameNodes(const Program& program, const std::vector<NodeId>& nodes);
// `w`, `w[3]` or `w[0-3,7]`, for ascending copies of one step.
std::string NameCopies(const Program& program, const std::vector<WorkId>& copies);

// `bundles 0-3 on a and 4,5 on b`, for the bundles that have a node.
std::string PlacementText(const Program& program, const std::vector<NodeId>& nodes, size_t most_nodes = 6,
                          const std::string& noun = "bundle");

// A group that a restarted parent has made again is told from its successor.
std::string GroupName(const World& world, GroupId group);

}  // namespace pgsim::sim
