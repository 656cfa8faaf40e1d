// A small cluster on which to try policies.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/lab/policies/registry.h"
#include "sim/lab/policies/score_cache.h"
#include "sim/ray/placement/bundle_order.h"

namespace pgsim::sim::policy_tests {

inline constexpr FilterId kOnlyT4{1};

struct BedNode {
  Quantities totals;
  std::string model = "A100";
};

// Takes the first option, and remembers the nodes that were tied.
class TieRecorder final : public Chooser {
 public:
  size_t Choose(const Choice& choice) override {
    for (size_t position = 0; choice.kind == ChoiceKind::kBundleTie && position < choice.count; ++position)
      tied.emplace(choice.option(position));
    return 0;
  }

  std::set<NodeId> tied;
};

class Bed {
 public:
  explicit Bed(const std::vector<BedNode>& nodes)
      : topology(TopologyOf(nodes)), cluster(topology), classes(nodes.size()) {
    for (NodeId node{0}; node < cluster.node_count(); ++node) cluster.SetState(node, NodeState::kAlive);
  }

  BundleShape Shape(const Quantities& quantities, FilterId filter = kAnyNode) {
    return {topology.resources.Intern(quantities), filter};
  }

  GroupRequest Group(Strategy strategy, int size, const Quantities& each) {
    return {strategy, {Shape(each)}, std::vector<int32_t>(size)};
  }

  void Hold(NodeId node, const Quantities& quantities) {
    Shares shares;
    cluster.Pick(node, Shape(quantities).demand, shares);
    for (const Share& share : shares) cluster.Take(node, share);
    classes[node] |= GpuClassOf(Shape(quantities).demand);
  }

  std::shared_ptr<const Policy> Make(const std::string& name, const Mix& mix = {}) const {
    return MakePolicy(name, topology, mix).value();
  }

  Placement Place(const Policy& policy, const GroupRequest& group, Chooser& chooser,
                  ScoreCache* cache = nullptr, std::vector<NodeId> surviving = {}) const {
    FirstChooser first;
    surviving.resize(group.size(), kNone);
    return policy.Place(
        {cluster, classes, cache},
        {GroupId(), &group, std::move(surviving), RankResources(topology.resources, {}, first)}, chooser);
  }

  // Every node that the policy may give to the bundle.
  std::set<NodeId> Choices(const Policy& policy, const BundleShape& shape,
                           ScoreCache* cache = nullptr) const {
    TieRecorder recorder;
    const Attempt attempt = Place(policy, {Strategy::kPack, {shape}, {0}}, recorder, cache).attempt;
    if (attempt.status == AttemptStatus::kPlaced) recorder.tied.insert(attempt.nodes[0]);
    return recorder.tied;
  }

  Topology topology;
  Cluster cluster;
  std::vector<GpuClasses> classes;

 private:
  static Topology TopologyOf(const std::vector<BedNode>& nodes) {
    Topology made;
    made.resources.Intern("disk");
    for (const BedNode& node : nodes) {
      const Demand totals = made.resources.Intern(node.totals);
      const Labels labels = {{"model", node.model}};
      TypeId type{0};
      while (type < std::ssize(made.types) &&
             (made.types[type].totals() != totals || made.types[type].labels() != labels))
        ++type;
      if (type == std::ssize(made.types)) made.types.emplace_back(made.resources, totals, labels);
      made.AddNode("", "", type);
    }
    made.filters = {{}, {{{"model", {"T4"}}}}};
    made.MatchFilters();
    return made;
  }
};

}  // namespace pgsim::sim::policy_tests
