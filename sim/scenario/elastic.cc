#include "sim/scenario/elastic.h"

#include <algorithm>
#include <utility>

#include "sim/base/limits.h"

namespace pgsim::sim {
namespace {

// The _compute_reservations of Train's coordinator. It subtracts floats from a node's totals, and so sees
// neither labels nor what others hold.
int64_t WorkersOn(const NodeSpec& node, const Quantities& worker, int most) {
  Quantities totals = node.resources;
  const auto fits = [&](const auto& need) { return totals[need.first] >= need.second; };
  int64_t workers = 0;
  for (; workers < most && std::ranges::all_of(worker, fits); ++workers) {
    for (const auto& [resource, quantity] : worker) totals[resource] -= quantity;
  }
  return workers;
}

// Train asks the autoscaler for its most workers. Where `max_workers` leaves a choice, the smallest come.
int64_t WorkersOnceGrown(const Scenario& scenario, const Quantities& worker, int most) {
  int64_t workers = 0;
  int64_t room = scenario.max_workers.value_or(kMaxNodes) + 1;
  std::vector<std::pair<int64_t, int64_t>> growth;  // Workers on a node, and how many such may come.
  for (const NodeSpec& node : scenario.nodes) {
    const int64_t each = WorkersOn(node, worker, most);
    const int64_t count = node.count.value_or(1);
    workers += each * count;
    room -= count;
    if (scenario.autoscaling && each > 0 && node.max_count > count)
      growth.emplace_back(each, node.max_count.value_or(0) - count);
  }
  std::ranges::sort(growth);
  for (const auto& [each, allowed] : growth) {
    const int64_t added = std::min(allowed, std::max<int64_t>(room, 0));
    workers += each * added;
    room -= added;
  }
  ForEachStep(scenario.steps, [&](const Step& step) {
    if (const auto* add = std::get_if<AddNodeStep>(&step.action))
      workers += WorkersOn(add->node, worker, most) * add->node.count.value_or(1);
  });
  return workers;
}

int64_t TrainRunsIn(const std::vector<Step>& steps) {
  int64_t runs = 0;
  for (const Step& step : steps) {
    const auto* framework = std::get_if<FrameworkStep>(&step.action);
    const auto* work = std::get_if<WorkStep>(&step.action);
    if (framework != nullptr && framework->op == "train") {
      ++runs;
    } else if (const std::vector<Step>* nested = NestedSteps(step)) {
      const bool is_repeated = work != nullptr && (work->each_bundle || work->count > 1);
      runs += TrainRunsIn(*nested) * (is_repeated ? 2 : 1);
    }
  }
  return std::min<int64_t>(runs, 2);
}

}  // namespace

absl::Status SizeElasticGroups(Scenario& scenario) {
  absl::Status status;
  bool has_lost_a_node = false;
  ForEachStep(scenario.steps, [&](Step& step) {
    has_lost_a_node = has_lost_a_node || AsNodeLoss(step) != nullptr;
    auto* group = std::get_if<GroupStep>(&step.action);
    if (group == nullptr || !group->elastic || !status.ok()) return;
    if (has_lost_a_node || TrainRunsIn(scenario.steps) > 1) {
      status = step.location.Error(
          "pgsim does not model elastic Train beside another Train run or after a node is lost; give "
          "num_workers one number, or run it as a program");
    }
    const ElasticSize& size = *group->elastic;
    BundleSpec& bundle = group->bundles.front();
    bundle.count = static_cast<int>(
        std::clamp<int64_t>(WorkersOnceGrown(scenario, bundle.resources, size.most), size.fewest, size.most));
    if (std::ssize(size.selectors) == size.most)
      group->selectors.emplace(size.selectors.begin(), size.selectors.begin() + bundle.count);
  });
  return status;
}

}  // namespace pgsim::sim
