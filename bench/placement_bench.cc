// Creating and removing groups on a cluster of 10 node types that is kept about 70% full, beside the plain
// twin. An iteration creates one group, and removes as many as keep the level.
#include <benchmark/benchmark.h>

#include <map>
#include <memory>
#include <optional>
#include <random>

#include "absl/strings/str_cat.h"
#include "sim/ray/core/placing.h"
#include "sim/ray/placement/bundle_order.h"
#include "sim/ray/placement/node_query.h"
#include "tests/ray/plain_scheduler.h"

namespace pgsim::sim {
namespace {

constexpr double kGiB = 1 << 30;
constexpr double kFullness = 0.7;
constexpr int32_t kGroupSizes[] = {1, 4, 64};

struct Machine {
  double cpus;
  double gpus;
  double gibibytes;
};

constexpr Machine kNodeTypes[] = {{32, 0, 128}, {96, 0, 384}, {16, 1, 64},   {32, 2, 244},   {48, 4, 192},
                                  {64, 4, 488}, {64, 8, 488}, {96, 8, 1152}, {192, 8, 2048}, {224, 8, 1872}};
constexpr Machine kShapes[] = {{1, 0, 0},    {0.5, 0, 2}, {24, 0, 96}, {0, 1, 0},
                               {4, 0.5, 16}, {12, 1, 0},  {16, 1, 96}, {44, 2, 256}};

Demand DemandOf(Topology& topology, const Machine& machine) {
  return topology.resources.Intern(
      {{"CPU", machine.cpus}, {"GPU", machine.gpus}, {"memory", machine.gibibytes * kGiB}});
}

struct Fleet {
  Fleet(int32_t nodes, bool are_all_different) : all_differ(are_all_different) {
    for (const Machine& type : kNodeTypes)
      topology.types.emplace_back(topology.resources, DemandOf(topology, type), Labels());
    for (NodeId node{0}; node < nodes; ++node)
      topology.AddNode(std::to_string(node), "", static_cast<TypeId>(node * std::ssize(kNodeTypes) / nodes));
    topology.MatchFilters();
    FirstChooser any;
    ranks = RankResources(topology.resources, {}, any);
    for (const Strategy strategy : kStrategies) {
      for (const int32_t size : kGroupSizes) {
        for (const Machine& shape : kShapes)
          Offer({strategy, {{DemandOf(topology, shape)}}, std::vector<int32_t>(size)});
      }
    }
  }

  // A group that no node could ever hold would be refused too cheaply.
  void Offer(GroupRequest request) {
    const Demand sum = SumOfBundles(request, {}).demand;
    if (request.strategy != Strategy::kStrictPack || topology.types.back().Covers(sum))
      requests.push_back(std::move(request));
  }

  bool all_differ;
  Topology topology;
  std::vector<int32_t> ranks;
  std::vector<GroupRequest> requests;
};

class Churn {
 public:
  explicit Churn(const std::shared_ptr<const Fleet>& fleet) : fleet_(fleet), cluster_(fleet->topology) {
    for (const GroupRequest& request : fleet->requests) menu_.push_back(&request);
    for (NodeId node{0}; node < cluster_.node_count(); ++node) {
      cluster_.SetState(node, NodeState::kAlive);
      for (const Need& total : fleet->topology.TypeOf(node).totals()) {
        totals_[total.resource] += static_cast<double>(total.amount);
        if (fleet->all_differ) AddStandingLoad(node, total);
      }
    }
    while (Fullness() < kFullness) Create();
    for (size_t turns = 2 * live_.size(); turns > 0; --turns) Turn();
  }

  // From now on, only such groups come and go. They take the place of a few of the others.
  void Restrict(Strategy strategy, int32_t size) {
    std::erase_if(menu_, [&](const GroupRequest* r) { return r->strategy != strategy || r->size() != size; });
    while (Fullness() > kFullness - 0.03) RemoveOne();
    live_.clear();
    most_live_ = cluster_.node_count() / 4 / size;
  }
  void UseTheTwin() { twin_ = std::make_shared<PlainScheduler>(cluster_); }

  // Returns the number of bundles placed.
  int32_t Turn() {
    while (!live_.empty() && (Fullness() > kFullness || live_.size() >= most_live_)) RemoveOne();
    return Create();
  }

  double Share(ResourceId resource) const { return used_[resource] / totals_[resource]; }

 private:
  struct Live {
    const GroupRequest* request;
    std::vector<Bundle> bundles;
  };

  double Fullness() const { return (Share(kCpu) + Share(kGpu)) / 2; }

  // Up to a fifth of the CPU and of the memory, and part of one GPU.
  void AddStandingLoad(NodeId node, const Need& total) {
    const bool is_gpu = total.resource == kGpu;
    const auto amount = static_cast<Amount>(random_() % (is_gpu ? kUnit / 2 : total.amount / 5));
    cluster_.Take(node, {total.resource, is_gpu ? 0 : kNone, amount});
    used_[total.resource] += static_cast<double>(amount);
  }

  void Book(const GroupRequest& request, double sign) {
    for (const Need& need : request.shapes[0].demand)
      used_[need.resource] += sign * static_cast<double>(need.amount) * request.size();
  }

  int32_t Create() {
    const GroupRequest& group = *menu_[random_() % menu_.size()];
    AttemptRequest request{GroupId(), &group, std::vector<NodeId>(group.size(), kNone), fleet_->ranks};
    const Placement placement{twin_ ? twin_->Place(request, chooser_)
                                    : AttemptPlacement(cluster_, std::move(request), chooser_)};
    if (placement.attempt.status != AttemptStatus::kPlaced) return 0;
    std::vector<Bundle> bundles(group.size());
    if (twin_) {
      for (int32_t index = 0; index < group.size(); ++index)
        twin_->Take(bundles[index].node = placement.attempt.nodes[index], group.shapes[0].demand);
    } else if (ReserveBundles(cluster_, group, placement, bundles) != kNone) {
      return 0;
    }
    Book(group, 1);
    live_.push_back({&group, std::move(bundles)});
    return group.size();
  }

  void RemoveOne() {
    std::swap(live_[random_() % live_.size()], live_.back());
    const Live& live = live_.back();
    for (const Bundle& bundle : live.bundles)
      twin_ ? twin_->Give(bundle.node, live.request->shapes[0].demand) : ReturnBundle(cluster_, bundle);
    Book(*live.request, -1);
    live_.pop_back();
  }

  std::shared_ptr<const Fleet> fleet_;
  Cluster cluster_;
  std::shared_ptr<PlainScheduler> twin_;
  std::vector<const GroupRequest*> menu_;
  std::vector<Live> live_;
  size_t most_live_ = SIZE_MAX;
  std::array<double, kFirstCustom> totals_{};
  std::array<double, kFirstCustom> used_{};
  std::mt19937_64 random_{1};
  SeededChooser chooser_{1};
};

struct ChurnCase {
  int32_t nodes = 0;
  bool all_differ = false;
  bool uses_twin = false;
  std::optional<Strategy> strategy;  // Without one, every strategy and size.
  int32_t size = 0;
};

void CreateAndRemove(benchmark::State& state, const ChurnCase& of) {
  constexpr int kWarmUpTurns = 3000;
  static std::map<std::pair<int32_t, bool>, std::optional<Churn>> settled;
  std::optional<Churn>& start = settled[{of.nodes, of.all_differ}];
  if (!start) start.emplace(std::make_shared<const Fleet>(of.nodes, of.all_differ));
  Churn churn = *start;
  if (of.strategy) churn.Restrict(*of.strategy, of.size);
  for (int turn = 0; turn < kWarmUpTurns; ++turn) churn.Turn();
  if (of.uses_twin) churn.UseTheTwin();
  double bundles = 0;
  double groups = 0;
  while (state.KeepRunning()) {
    const int32_t placed = churn.Turn();
    bundles += placed;
    groups += placed > 0 ? 1 : 0;
  }
  state.counters["per_bundle"] = {bundles, benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
  state.counters["placed"] = {groups, benchmark::Counter::kAvgIterations};
  state.counters["cpu_used"] = churn.Share(kCpu);
  state.counters["gpu_used"] = churn.Share(kGpu);
}

void RegisterChurn(const ChurnCase& of) {
  const std::string name =
      absl::StrCat("Churn/", of.all_differ ? "all_differ/" : "ten_types/", of.nodes, "/",
                   of.strategy ? absl::StrCat(NameOf(*of.strategy), "/", of.size) : "mixed",
                   of.uses_twin ? "/plain" : "/fast");
  const int turns = of.size == 64 ? 60 : 600;
  benchmark::RegisterBenchmark(name.c_str(), CreateAndRemove, of)
      ->Iterations(of.uses_twin ? turns : 100 * turns)
      ->Unit(benchmark::kMicrosecond);
}

bool RegisterChurns() {
  for (const auto& [nodes, all_differ] :
       {std::pair{1'000, false}, {10'000, false}, {100'000, false}, {10'000, true}}) {
    const auto add = [&, fast = ChurnCase{nodes, all_differ}](std::optional<Strategy> strategy,
                                                              int32_t size) {
      RegisterChurn({fast.nodes, fast.all_differ, false, strategy, size});
      if (fast.nodes == 10'000) RegisterChurn({fast.nodes, fast.all_differ, true, strategy, size});
    };
    add(std::nullopt, 0);
    for (const Strategy strategy : kStrategies) {
      for (const int32_t size : kGroupSizes) add(strategy, size);
    }
  }
  return true;
}

[[maybe_unused]] const bool kChurnsAreRegistered = RegisterChurns();

}  // namespace
}  // namespace pgsim::sim
