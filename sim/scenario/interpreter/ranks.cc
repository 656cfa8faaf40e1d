#include "sim/scenario/interpreter/ranks.h"

#include <algorithm>
#include <map>

#include "sim/scenario/interpreter/device_ids.h"

namespace pgsim::sim {
namespace {

// The workers on each node, in the order of their creation.
using WorkersByNode = std::map<NodeId, std::vector<WorkId>>;

NodeId FirstByAddress(Driver& driver, const std::vector<NodeId>& nodes) {
  const auto address = [&](NodeId node) -> const std::string& {
    return driver.program.topology.nodes[node].ip;
  };
  std::vector<NodeId> open;
  NodeId lowest_known = kNone;
  for (const NodeId node : nodes) {
    if (address(node).empty()) {
      open.push_back(node);
    } else if (lowest_known == kNone || address(node) < address(lowest_known)) {
      lowest_known = node;
    }
  }
  if (lowest_known != kNone) open.push_back(lowest_known);
  return driver.world.addresses.Nth(open, 0, driver.chooser);
}

bool IsAChoice(RankKey key) { return key == RankKey::kAddressText || key == RankKey::kFirstCreated; }

// The nodes, gathered and ordered by the keys that leave no choice.
std::map<std::vector<int64_t>, std::vector<NodeId>> TiersOf(const World& world, const RankingPlan& plan,
                                                            const WorkersByNode& by_node) {
  const NodeId anchor = plan.anchor == kNone ? world.driver_node : world.work[plan.anchor].node;
  std::map<std::vector<int64_t>, std::vector<NodeId>> tiers;
  for (const auto& [node, workers] : by_node) {
    std::vector<int64_t> values;
    for (const RankKey key : plan.spec->node_keys) {
      if (IsAChoice(key)) break;
      values.push_back(key == RankKey::kAnchorFirst    ? (node == anchor ? 0 : 1)
                       : key == RankKey::kFewerWorkers ? std::ssize(workers)
                                                       : int64_t{workers.front()});
    }
    tiers[values].push_back(node);
  }
  return tiers;
}

NodeId NextNode(Driver& driver, int32_t ranking, const std::vector<NodeId>& tier, int32_t ranked) {
  const std::vector<RankKey>& keys = driver.program.rankings[ranking].spec->node_keys;
  const auto choice = std::ranges::find_if(keys, IsAChoice);
  if (choice == keys.end()) return tier.front();
  return *choice == RankKey::kAddressText
             ? FirstByAddress(driver, tier)
             : ChooseAmong(driver.chooser, ChoiceKind::kRankOrder, ranking, tier, ranked);
}

void SortByLowestGpu(const World& world, std::vector<WorkId>& workers) {
  struct Key {
    std::string id;
    std::vector<int> indexes;  // Where a list repeats an id, so that the order does not hang on names.
  };
  std::map<WorkId, Key> keys;
  for (const WorkId worker : workers) {
    const DeviceIds ids = DeviceIdsOf(world, world.work[worker], kGpu);
    keys[worker] = {ids.empty() ? "0" : *std::min_element(ids.begin(), ids.end(), PrecedesAsNumber),
                    GpuIdsOf(world.work[worker])};
  }
  std::stable_sort(workers.begin(), workers.end(), [&](WorkId a, WorkId b) {
    return keys[a].id == keys[b].id ? keys[a].indexes < keys[b].indexes
                                    : PrecedesAsNumber(keys[a].id, keys[b].id);
  });
}

std::vector<WorkId> InRankOrder(Driver& driver, int32_t ranking) {
  const World& world = driver.world;
  const RankingPlan& plan = driver.program.rankings[ranking];
  if (plan.spec->node_keys.empty()) return plan.workers;
  WorkersByNode by_node;
  for (const WorkId worker : plan.workers) by_node[world.work[worker].node].push_back(worker);
  std::vector<WorkId> ordered;
  for (auto& [values, tier] : TiersOf(world, plan, by_node)) {
    while (!tier.empty()) {
      const NodeId node = NextNode(driver, ranking, tier, static_cast<int32_t>(ordered.size()));
      tier.erase(std::ranges::lower_bound(tier, node));
      std::vector<WorkId>& workers = by_node[node];
      if (plan.spec->by_gpu_within_node) SortByLowestGpu(world, workers);
      ordered.insert(ordered.end(), workers.begin(), workers.end());
    }
  }
  return ordered;
}

}  // namespace

bool AssignRanks(Driver& driver, int32_t ranking) {
  World& world = driver.world;
  const RankingPlan& plan = driver.program.rankings[ranking];
  world.rankings[ranking].clear();
  const auto has_node = [&](WorkId worker) { return world.work[worker].node != kNone; };
  if (!std::all_of(plan.workers.begin(), plan.workers.end(), has_node)) return false;

  std::map<std::string, Rank> next_on_machine;
  for (const WorkId worker : InRankOrder(driver, ranking)) {
    const NodeInfo& node = driver.program.topology.nodes[world.work[worker].node];
    const LocalRanks local = plan.spec->local_ranks;
    const std::string machine =
        local == LocalRanks::kByAddress && !node.ip.empty() ? node.ip : "<" + node.name;
    const Rank first{.node_rank = static_cast<int32_t>(next_on_machine.size())};
    Rank& next = next_on_machine.try_emplace(machine, first).first->second;
    const int32_t position = next.local_rank++;
    world.rankings[ranking].push_back(
        {worker, local == LocalRanks::kByBundle ? driver.program.PlanOf(worker).BundleOf(worker) : position,
         next.node_rank});
  }
  driver.Report(TraceKind::kRanked, {SubjectKind::kRank, ranking, 0});
  return true;
}

}  // namespace pgsim::sim
