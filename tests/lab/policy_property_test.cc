// What holds for every packing policy, on clusters that fill and empty at random.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "tests/lab/policy_bed.h"

namespace pgsim::sim::policy_tests {
namespace {

class Churn {
 public:
  Churn(const std::string& name, uint32_t seed) : random_(seed), bed_(Nodes()) {
    for (const Quantities& quantities : std::vector<Quantities>{{{"CPU", 4}, {"GPU", 1}},
                                                                {{"CPU", 2}, {"GPU", 0.5}, {"memory", 8}},
                                                                {{"GPU", 0.25}},
                                                                {{"CPU", 6}, {"GPU", 0.75}},
                                                                {{"CPU", 8}, {"GPU", 2}, {"disk", 1}},
                                                                {{"CPU", 3}},
                                                                {{"TPU", 0.5}}}) {
      mix_.push_back({bed_.Shape(quantities, Below(4) == 0 ? kOnlyT4 : kAnyNode), 1 + Below(9)});
    }
    policy_ = bed_.Make(name, mix_);
  }

  void Step() {
    const BundleShape& shape = mix_[Below(std::ssize(mix_))].shape;
    const std::set<NodeId> choices = bed_.Choices(*policy_, shape);
    ASSERT_EQ(bed_.Choices(*policy_, shape, &cache_), choices);
    ASSERT_EQ(!choices.empty(), FitsSomewhere(shape));
    ASSERT_EQ(ChoicesWithGpusReversed(shape), choices);
    const int action = Below(12);
    if (action == 0) {
      const NodeId node(Below(bed_.cluster.node_count()));
      bed_.cluster.SetState(node, bed_.cluster.IsUsable(node) ? NodeState::kDraining : NodeState::kAlive);
      cache_.NoteChange(node);
    } else if (action < 4 && !held_.empty()) {
      const auto gone = held_.begin() + Below(std::ssize(held_));
      bed_.cluster.Give(gone->first, gone->second);
      cache_.NoteChange(gone->first);
      held_.erase(gone);
    } else {
      PlaceGroup(shape);
    }
  }

  int placed = 0;
  int failed = 0;

 private:
  int Below(int64_t count) { return static_cast<int>(random_() % count); }

  std::vector<BedNode> Nodes() {
    const BedNode types[] = {{{{"CPU", 16}, {"GPU", 4}, {"memory", 32}, {"disk", 1}}},
                             {{{"CPU", 24}, {"GPU", 2}, {"memory", 16}}, "T4"},
                             {{{"CPU", 4}, {"TPU", 2}}, "T4"},
                             {{{"CPU", 2}, {"GPU", 1}}}};
    std::vector<BedNode> nodes(36);
    for (BedNode& node : nodes) node = types[Below(4)];
    return nodes;
  }

  bool FitsSomewhere(const BundleShape& shape) const {
    for (NodeId node{0}; node < bed_.cluster.node_count(); ++node) {
      Shares shares;
      if (bed_.cluster.IsUsable(node) && bed_.topology.Admits(shape.filter, node) &&
          bed_.cluster.Pick(node, shape.demand, shares))
        return true;
    }
    return false;
  }

  std::set<NodeId> ChoicesWithGpusReversed(const BundleShape& shape) {
    const Cluster before = bed_.cluster;
    for (auto [node, share] : held_) {
      if (share.resource != kGpu) continue;
      bed_.cluster.Give(node, share);
      share.device = static_cast<int32_t>(before.Total(node, kGpu) / kUnit) - 1 - share.device;
      bed_.cluster.Take(node, share);
    }
    std::set<NodeId> choices = bed_.Choices(*policy_, shape);
    bed_.cluster = before;
    return choices;
  }

  void PlaceGroup(const BundleShape& shape) {
    GroupRequest group{kStrategies[Below(4)], {shape}, std::vector<int32_t>(1 + Below(5))};
    if (const BundleShape& other = mix_[Below(std::ssize(mix_))].shape; &other != &shape) {
      group.shapes.push_back(other);
      group.shape_of.push_back(1);
    }
    SeededChooser chooser(random_());
    const Placement placement = bed_.Place(*policy_, group, chooser);
    const bool is_placed = placement.attempt.status == AttemptStatus::kPlaced;
    ++(is_placed ? placed : failed);
    if (!is_placed) return;
    const std::set<NodeId> nodes(placement.attempt.nodes.begin(), placement.attempt.nodes.end());
    EXPECT_TRUE(group.strategy != Strategy::kStrictPack || nodes.size() == 1);
    EXPECT_TRUE(group.strategy != Strategy::kStrictSpread || std::ssize(nodes) == group.size());
    for (int32_t bundle = 0; bundle < group.size(); ++bundle)
      Reserve(group.bundle(bundle), placement.attempt.nodes[bundle], placement.shares[bundle]);
  }

  void Reserve(const BundleShape& shape, NodeId node, const Shares& shares) {
    EXPECT_TRUE(bed_.cluster.IsUsable(node) && bed_.topology.Admits(shape.filter, node));
    Demand taken;
    for (const Share& share : shares) {
      EXPECT_EQ(share.device != kNone, bed_.topology.resources.is_device(share.resource));
      AddTo(taken, {share.resource, share.amount});
      bed_.cluster.Take(node, share);
      held_.emplace_back(node, share);
    }
    EXPECT_TRUE(taken == shape.demand);
    for (const Amount free : bed_.cluster.Row(node)) EXPECT_GE(free, 0);
    bed_.classes[node] |= GpuClassOf(shape.demand);
    cache_.NoteChange(node);
  }

  std::mt19937 random_;
  Bed bed_;
  Mix mix_;
  std::shared_ptr<const Policy> policy_;
  ScoreCache cache_;
  std::vector<std::pair<NodeId, Share>> held_;
};

TEST(PackingPolicies, PlaceValidlyWhateverFitsAndIgnoreTheCacheAndTheOrderOfGpus) {
  for (const std::string& name : PolicyNames()) {
    for (uint32_t seed = 1; seed <= 3 && name != kRayPolicy; ++seed) {
      SCOPED_TRACE(name + ", seed " + std::to_string(seed));
      Churn churn(name, seed);
      for (int step = 0; step < 120; ++step) ASSERT_NO_FATAL_FAILURE(churn.Step());
      EXPECT_GT(churn.placed, 10);
      EXPECT_GT(churn.failed, 10);
    }
  }
}

}  // namespace
}  // namespace pgsim::sim::policy_tests
