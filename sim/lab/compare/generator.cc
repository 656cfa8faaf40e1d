#include "sim/lab/compare/generator.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"

namespace pgsim::sim {
namespace {

constexpr double kWholeNode = -1;

struct JobKind {
  const char* name;
  double weight;
  Strategy strategy;
  double gpus;  // For each bundle.
  // The count of bundles is a power of two in this range.
  int fewest_bundles;
  int most_bundles;
  double mean_minutes;
};

// docs/compare.md lists these.
constexpr JobKind kJobKinds[] = {
    {"notebook", 10, Strategy::kPack, 0.25, 1, 1, 60},
    {"inference", 15, Strategy::kPack, 0.5, 1, 1, 60},
    {"trial", 25, Strategy::kPack, 1, 1, 1, 30},
    {"replicas", 5, Strategy::kSpread, 1, 2, 4, 90},
    {"tensor-parallel", 20, Strategy::kStrictPack, 1, 2, 8, 60},
    {"training", 12, Strategy::kPack, 1, 4, 16, 90},
    {"multi-node", 3, Strategy::kStrictSpread, kWholeNode, 2, 4, 120},
    {"preprocessing", 10, Strategy::kPack, 0, 2, 8, 20},
};

// Equal nodes that have GPUs.
struct Machine {
  double gpus = 0;
  double cpus = 0;
  double memory = 0;
  int64_t count = 0;
};

std::vector<Machine> MachinesOf(const std::vector<NodeSpec>& nodes) {
  std::map<Quantities, int64_t> counts;
  for (const NodeSpec& node : nodes) counts[node.resources] += node.count.value_or(1);
  std::vector<Machine> machines;
  for (const auto& [resources, count] : counts) {
    const Machine machine{QuantityIn(resources, "GPU"), QuantityIn(resources, "CPU"),
                          QuantityIn(resources, "memory"), count};
    if (machine.gpus >= 1 && count > 0) machines.push_back(machine);
  }
  return machines;
}

// The standard fixes the engine's numbers but not those of its distributions, so these are spelled out.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double Fraction() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  double Exponential() { return -std::log1p(-Fraction()); }

  template <typename Items, typename Weight>
  const auto& Pick(const Items& items, const Weight& weight) {
    double total = 0;
    for (const auto& item : items) total += weight(item);
    double rest = Fraction() * total;
    auto item = std::begin(items);
    for (; std::next(item) != std::end(items) && rest >= weight(*item); ++item) rest -= weight(*item);
    return *item;
  }

  int PowerOfTwo(int least, int most) {
    const int doublings = std::ilogb(most / least);
    return least << static_cast<int>(Fraction() * (doublings + 1));
  }

 private:
  std::mt19937_64 engine_;
};

// CPU and memory come in about the node's own ratio to GPUs, so that either can run out first.
Quantities BundleFor(const JobKind& kind, const Machine& machine, Dice& dice) {
  const double gpus = kind.gpus == kWholeNode ? std::floor(machine.gpus) : kind.gpus;
  const double share = (gpus == 0 ? 1 : gpus) / machine.gpus;
  const double cpus = std::min(1.0, share * (0.25 + 0.25 * std::floor(4 * dice.Fraction()))) * machine.cpus;
  Quantities bundle{{"GPU", gpus},
                    {"CPU", std::floor(2 * cpus) / 2},
                    {"memory", std::floor(share * machine.memory / 2 / kBytesPerMib) * kBytesPerMib}};
  std::erase_if(bundle, [](const auto& entry) { return entry.second == 0; });
  return bundle;
}

// What the empty nodes of this machine can hold, since no bundle takes more than its GPUs' share of a node.
int64_t MostBundles(const JobKind& kind, const Machine& machine) {
  const auto per_node = static_cast<int64_t>(machine.gpus);
  if (kind.strategy == Strategy::kStrictPack) return per_node;
  return kind.strategy == Strategy::kStrictSpread ? machine.count : per_node * machine.count;
}

}  // namespace

std::vector<NodeSpec> ExampleNodes() {
  return {{.name = "gpu",
           .resources = {{"CPU", 96}, {"GPU", 8}, {"memory", 768 * 1024 * kBytesPerMib}},
           .count = 32}};
}

absl::StatusOr<Trace> GenerateTrace(const std::vector<NodeSpec>& nodes, const TraceRecipe& recipe) {
  const std::vector<Machine> machines = MachinesOf(nodes);
  if (machines.empty())
    return absl::InvalidArgumentError(
        "cannot generate groups: no node that the cluster starts with has a GPU");
  Dice dice(recipe.seed);
  Trace trace;
  for (double now = 0; std::ssize(trace) < recipe.groups;) {
    const JobKind& kind = dice.Pick(kJobKinds, [](const JobKind& one) { return one.weight; });
    const Machine& machine = dice.Pick(machines, [](const Machine& one) { return one.gpus * one.count; });
    const Quantities bundle = BundleFor(kind, machine, dice);
    if (bundle.empty()) continue;
    const int64_t count = dice.PowerOfTwo(kind.fewest_bundles, kind.most_bundles);
    const std::string name = absl::StrCat(kind.name, "-", trace.size());
    trace.push_back({.name = name,
                     .bundles = {bundle, static_cast<int>(std::min(count, MostBundles(kind, machine)))},
                     .strategy = kind.strategy,
                     .arrival = now,
                     .duration = std::ceil(60 * kind.mean_minutes * dice.Exponential()),
                     .location = {.file = "<generated>", .path = name}});
    now += dice.Exponential();
  }
  PGSIM_RETURN_IF_ERROR(ScaleToLoad(recipe.load, CountGpus(nodes), trace));
  for (TraceGroup& group : trace) group.arrival = std::round(group.arrival);
  return trace;
}

}  // namespace pgsim::sim
