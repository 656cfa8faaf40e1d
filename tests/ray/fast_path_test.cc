// The indexes against the plain twin, on clusters that keep changing.
#include <gmock/gmock.h>

#include <cstdlib>
#include <numeric>
#include <random>
#include <set>

#include "sim/ray/placement/bundle_order.h"
#include "sim/ray/placement/ranked_set.h"
#include "sim/ray/placement/room_watch.h"
#include "tests/ray/plain_scheduler.h"

namespace pgsim::sim {
namespace {

class TieRecorder final : public Chooser {
 public:
  explicit TieRecorder(uint64_t seed) : seeded_(seed) {}

  size_t Choose(const Choice& choice) override {
    std::vector<NodeId>& tied = ties.emplace_back();
    for (size_t position = 0; position < choice.count; ++position) tied.emplace_back(choice.option(position));
    return seeded_.Choose(choice);
  }

  std::vector<std::vector<NodeId>> ties;

 private:
  SeededChooser seeded_;
};

// Few kinds of node and bundle, so that equal and nearly equal scores are common.
class ShiftingCluster {
 public:
  ShiftingCluster(uint64_t seed, int32_t nodes, Indexing indexing)
      : random_(seed), topology_(DrawTopology(nodes)), cluster_(topology_) {
    cluster_.indexes().set_indexing(indexing);
    for (NodeId node{0}; node < nodes; ++node) cluster_.SetState(node, NodeState::kAlive);
    FirstChooser any;
    ranks_ = RankResources(topology_.resources, {}, any);
  }

  const Cluster& cluster() const { return cluster_; }

  int32_t Below(int64_t bound) { return static_cast<int32_t>(random_() % bound); }

  GroupRequest DrawGroup(int32_t most_copies) {
    GroupRequest group{kStrategies[Below(4)]};
    for (int kinds = 1 + Below(3); kinds > 0; --kinds) {
      const BundleShape shape{topology_.resources.Intern(DrawBundle()),
                              Below(4) == 0 ? FilterId(Below(3)) : kAnyNode};
      if (std::count(group.shapes.begin(), group.shapes.end(), shape) > 0) continue;
      group.shape_of.insert(group.shape_of.end(), 1 + Below(Below(4) == 0 ? most_copies : 3),
                            static_cast<int32_t>(group.shapes.size()));
      group.shapes.push_back(shape);
    }
    if (Below(3) == 0) std::shuffle(group.shape_of.begin(), group.shape_of.end(), random_);
    if (group.strategy == Strategy::kStrictPack && Below(3) == 0)
      group.soft_target = NodeId(Below(cluster_.node_count()));
    return group;
  }

  AttemptRequest RequestOf(const GroupRequest& group, bool has_survivor = false) {
    AttemptRequest request{GroupId(), &group, std::vector<NodeId>(group.size(), kNone), ranks_};
    if (has_survivor && group.size() > 1)
      request.nodes[Below(group.size())] = NodeId(Below(cluster_.node_count()));
    return request;
  }

  void Reserve(const AttemptRequest& request, const Attempt& attempt) {
    for (int32_t bundle = 0; bundle < request.group->size(); ++bundle) {
      if (attempt.status != AttemptStatus::kPlaced || request.nodes[bundle] != kNone) continue;
      for (const Need& need : request.group->bundle(bundle).demand) Hold(attempt.nodes[bundle], need);
    }
  }

  void Shift() {
    const NodeId node(Below(cluster_.node_count()));
    if (Below(4) == 0) cluster_.SetState(node, static_cast<NodeState>(Below(2) == 0 ? 1 : Below(4)));
    // A waking task can take more CPU than is free, and one byte moves a score by less than the tolerance.
    if (Below(4) == 0) Hold(node, {kCpu, kUnit});
    if (Below(2) == 0) Hold(node, {kMemory, (1 + Below(300)) * kUnit});
    for (int count = Below(1 + std::ssize(held_) / 5); count > 0; --count) {
      std::swap(held_[Below(std::ssize(held_))], held_.back());
      cluster_.Give(held_.back().first, held_.back().second);
      held_.pop_back();
    }
  }

 private:
  template <typename T>
  T Any(const std::vector<T>& items) {
    return items[Below(std::ssize(items))];
  }

  Quantities DrawBundle() {
    return Any<Quantities>({{{"CPU", 1}},
                            {{"CPU", 2.5}},
                            {{"GPU", 1}},
                            {{"CPU", 1}, {"GPU", 1}},
                            {{"CPU", 1}, {"GPU", 0.5}},
                            {{"memory", 1e9}},
                            {{"memory", 4e11}},
                            {{"CPU", 1}, {"GPU", 1}, {"memory", 1e10}},
                            {{"CPU", 1}, {"A", 1}},
                            {{"CPU", 1}, {"GPU", 1}, {"memory", 1}, {"A", 1}, {"B", 1}, {"C", 1}, {"D", 1}}});
  }

  Topology DrawTopology(int32_t nodes) {
    Topology topology;
    const auto custom = [&] { return Below(3) == 0 ? 0.0 : 4.0; };
    for (const char* name : {"A", "B", "C", "D"}) topology.resources.Intern(name);
    for (int types = 1 + Below(5); types > 0; --types) {
      const Demand totals = topology.resources.Intern({{"CPU", Any<double>({2, 3, 4, 6, 8})},
                                                       {"GPU", Any<double>({0, 3, 4, 6, 8})},
                                                       {"memory", Any<double>({5e11, 1e12, 1e14})},
                                                       {"A", custom()},
                                                       {"B", custom()},
                                                       {"C", 4},
                                                       {"D", 4}});
      topology.types.emplace_back(topology.resources, totals,
                                  Labels{{"zone", Any<std::string>({"a", "b", "c"})}});
    }
    for (NodeId node{0}; node < nodes; ++node)
      topology.AddNode("", "", TypeId(Below(std::ssize(topology.types))));
    topology.filters = {{}, {{{"zone", {"a"}}}}, {{{"zone", {"b"}, true}}}};
    topology.MatchFilters();
    return topology;
  }

  void Hold(NodeId node, const Need& need) {
    held_.emplace_back(node, Share{need.resource, kNone, need.amount});
    cluster_.Take(node, held_.back().second);
  }

  std::mt19937_64 random_;
  Topology topology_;
  Cluster cluster_;
  std::vector<int32_t> ranks_;
  std::vector<std::pair<NodeId, Share>> held_;
};

uint64_t SeedsOf(uint64_t usual) {
  const char* factor = std::getenv("PGSIM_PROPERTY_FACTOR");  // NOLINT(concurrency-mt-unsafe): one thread.
  return usual * (factor == nullptr ? 1 : std::stoul(factor));
}

void ExpectTheTwinsTies(uint64_t seeds, int32_t nodes, Indexing indexing, int32_t most_copies) {
  std::set<AttemptStatus> statuses;
  size_t ties = 0;
  for (uint64_t seed = 1; seed <= SeedsOf(seeds); ++seed) {
    ShiftingCluster shifting(seed, nodes, indexing);
    for (int turn = 0; turn < 60; ++turn) {
      const GroupRequest group = shifting.DrawGroup(most_copies);
      const AttemptRequest request = shifting.RequestOf(group, turn % 5 == 0);
      TieRecorder fast_ties(seed + turn);
      TieRecorder plain_ties(seed + turn);
      const Attempt fast = AttemptPlacement(shifting.cluster(), request, fast_ties);
      const Attempt plain = PlainScheduler(shifting.cluster()).Place(request, plain_ties);
      ASSERT_EQ(fast_ties.ties, plain_ties.ties) << "seed " << seed << ", turn " << turn;
      ASSERT_EQ(std::tie(fast.status, fast.nodes, fast.stuck_bundle, fast.met_tie),
                std::tie(plain.status, plain.nodes, plain.stuck_bundle, plain.met_tie))
          << "seed " << seed << ", turn " << turn;
      ASSERT_EQ(RuleOutByTotals(shifting.cluster(), request).has_value(),
                plain.status == AttemptStatus::kInfeasible);
      statuses.insert(fast.status);
      ties += fast_ties.ties.size();
      shifting.Reserve(request, fast);
      shifting.Shift();
    }
  }
  EXPECT_EQ(statuses.size(), 3);
  EXPECT_GT(ties, 100);
}

TEST(FastPlacement, ScansTieTheSameNodesAsThePlainTwin) { ExpectTheTwinsTies(10, 8, Indexing::kNever, 40); }

TEST(FastPlacement, TreesTieTheSameNodesAsThePlainTwin) { ExpectTheTwinsTies(20, 12, Indexing::kAlways, 60); }

TEST(FastPlacement, LargerClustersTieTheSameNodesAsThePlainTwin) {
  ExpectTheTwinsTies(2, 120, Indexing::kWhenItPays, 120);
}

TEST(RoomWatch, NeverRulesOutAGroupThatIsPlacedAndKeepsItsCounts) {
  int ruled_out = 0;
  for (uint64_t seed = 1; seed <= SeedsOf(8); ++seed) {
    ShiftingCluster shifting(seed, 6, Indexing::kAlways);
    const Cluster& cluster = shifting.cluster();
    std::vector<GroupRequest> groups(10);
    for (GroupRequest& group : groups) group = shifting.DrawGroup(8);
    SeededChooser chooser(seed);
    for (size_t turn = 0; turn < 300; ++turn) {
      const size_t slot = turn % groups.size();
      const bool might_fit = RoomWatch::Of(cluster).MightFit(cluster, slot, groups[slot]);
      Cluster scanned = cluster;
      scanned.indexes().set_indexing(Indexing::kNever);
      ASSERT_EQ(might_fit, RoomWatch::Of(scanned).MightFit(scanned, 0, groups[slot]));
      const AttemptRequest request = shifting.RequestOf(groups[slot]);
      const Attempt attempt = AttemptPlacement(cluster, request, chooser);
      const bool is_placed = attempt.status == AttemptStatus::kPlaced;
      ASSERT_TRUE(might_fit || !is_placed) << "seed " << seed << ", turn " << turn;
      ASSERT_TRUE(might_fit == is_placed || groups[slot].shapes.size() > 1) << "one shape is decided exactly";
      ruled_out += might_fit ? 0 : 1;
      shifting.Reserve(request, attempt);
      shifting.Shift();
    }
  }
  EXPECT_GT(ruled_out, 200);
}

TEST(RankedSet, AnswersByPositionAcrossManyRuns) {
  constexpr int kKeys = 3000;
  std::vector<int> keys(kKeys);
  std::iota(keys.begin(), keys.end(), 0);
  std::shuffle(keys.begin(), keys.end(), std::mt19937(1));
  RankedSet<int> set;
  for (const int key : keys) set.Insert(key);
  // Leaves the odd keys of the upper half, which empties whole runs.
  for (const int key : keys) {
    if (key < kKeys / 2 || key % 2 == 0) set.Erase(key);
  }
  ASSERT_EQ(set.size(), kKeys / 4);
  for (int position = 0; position < kKeys / 4; ++position) {
    const int key = kKeys / 2 + 2 * position + 1;
    ASSERT_EQ(set[position], key);
    ASSERT_EQ(set.CountBelow(key), position);
    ASSERT_EQ(set.CountBelow(key + 1), position + 1);
  }
}

TEST(NodeIndexes, TellEachIndexOfEveryChangeThoughOthersComeAndGo) {
  struct Tally final : NodeIndex {
    explicit Tally(std::vector<int> now) : seen(std::move(now)) {}
    std::vector<int> seen;
  };
  constexpr NodeId kNodes{20};
  std::vector<int> values(kNodes);
  NodeIndexes indexes(kNodes);
  std::mt19937 random(1);
  int built = 0;
  for (int64_t turn = 0; turn < 20'000; ++turn) {
    const auto node = static_cast<NodeId>(random() % kNodes);
    ++values[node];
    indexes.NoteChange(node);
    Tally* tally = indexes.Find({turn / 100 + static_cast<int64_t>(random() % 30)}, [&] {
      ++built;
      return std::make_unique<Tally>(values);
    });
    if (tally == nullptr) continue;
    tally->CatchUp([&](NodeId changed) { tally->seen[changed] = values[changed]; });
    ASSERT_EQ(tally->seen, values);
  }
  EXPECT_GT(built, 200);
}

}  // namespace
}  // namespace pgsim::sim
