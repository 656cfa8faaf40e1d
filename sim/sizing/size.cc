#include "sim/sizing/size.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/check/search/check.h"
#include "sim/scenario/compile.h"
#include "sim/sizing/cheapest.h"
#include "sim/sizing/fit_problem.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kDefaultClusters = 3000;
constexpr int64_t kClustersBeyondLimits = 100;
constexpr int64_t kStatesPerCluster = 5000;

absl::StatusOr<std::shared_ptr<const Program>> CompileSized(Scenario scenario,
                                                            const std::vector<int>& counts) {
  for (size_t type = 0; type < counts.size(); ++type) {
    if (scenario.nodes[type].max_count) scenario.nodes[type].count = counts[type];
  }
  scenario.autoscaling = false;
  return Compile(std::move(scenario));
}

int64_t WorkersIn(const std::vector<int>& counts) {
  return std::accumulate(counts.begin(), counts.end(), int64_t{0}) - 1;
}

// Beyond each type's own limits.
bool IsAllowed(const Scenario& scenario, const std::vector<int>& counts, std::optional<int> max_workers) {
  for (size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] % scenario.nodes[type].nodes_per_replica != 0) return false;
  }
  return WorkersIn(counts) <= max_workers.value_or(INT32_MAX);
}

std::vector<std::string> LimitsBelow(const Scenario& scenario, const std::vector<int>& counts) {
  std::vector<std::string> limits;
  for (size_t type = 0; type < counts.size(); ++type) {
    const NodeSpec& node = scenario.nodes[type];
    if (node.max_count && counts[type] > *node.max_count)
      limits.push_back(absl::StrCat(node.name, "'s maximum of ", *node.max_count));
  }
  if (scenario.max_workers && WorkersIn(counts) > *scenario.max_workers)
    limits.push_back(absl::StrCat("max_workers of ", *scenario.max_workers));
  return limits;
}

absl::StatusOr<std::optional<bool>> CouldFit(const Program& program, const Lifetimes& lifetimes) {
  Cluster cluster(program.topology);
  for (NodeId node{0}; node < cluster.node_count(); ++node) cluster.SetState(node, NodeState::kAlive);
  std::vector<FitProblem> problems;
  const auto add = [&](const std::vector<Occupant>& together) {
    problems.emplace_back(cluster);
    for (const Occupant& one : together) problems.back().Add(program, one);
  };
  for (const std::vector<Occupant>& together : lifetimes.passing) add(together);
  for (const ScriptPlan& script : program.scripts) {
    for (const Instruction& step : script.instructions) {
      if (!step.Is(Action::kKillNode)) continue;
      for (const int32_t node : step.members) cluster.SetState(NodeId(node), NodeState::kDead);
    }
  }
  add(lifetimes.staying);
  std::optional<bool> fits = true;
  for (const FitProblem& problem : problems) {
    PGSIM_ASSIGN_OR_RETURN(const FitProblem::Answer answer, problem.Solve(kQuickFit));
    if (answer.fits == false) return answer.fits;
    if (!answer.fits) fits.reset();
  }
  return fits;
}

absl::StatusOr<std::optional<bool>> AlwaysPasses(const Program& program, const Deadline& deadline) {
  PGSIM_ASSIGN_OR_RETURN(
      const CheckResult result,
      Check(program, {.budget = kStatesPerCluster, .goal = Goal::kAlwaysOrNot, .deadline = deadline}));
  if (result.verdict == Verdict::kAlways || result.scenario.broke)
    return std::optional(!result.scenario.broke);
  return std::optional<bool>();
}

bool ExpectsSomethingToWait(const Scenario& scenario) {
  bool found = false;
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* expect = std::get_if<ExpectStep>(&step.action);
    found = found || (expect != nullptr && std::any_of(expect->assertions.begin(), expect->assertions.end(),
                                                       [](const AssertionSpec& assertion) {
                                                         return assertion.kind == AssertionKind::kState &&
                                                                assertion.word != "CREATED" &&
                                                                assertion.word != "RUNNING" &&
                                                                assertion.word != "FINISHED";
                                                       }));
  });
  return found;
}

// The totals that any answer must have, beyond what joins later.
Quantities LastingTotals(const Program& program, const Lifetimes& lifetimes) {
  Quantities totals;
  const auto add = [&](const Demand& demand, int32_t times) {
    for (const Need& need : demand)
      totals[program.topology.resources.name(need.resource)] += times * ToDouble(need.amount);
  };
  for (const Occupant& one : lifetimes.staying) {
    if (one.plan != kNone && program.plans[one.plan].group == kNone)
      add(program.plans[one.plan].held, one.copies);
    if (one.group == kNone) continue;
    const GroupRequest& request = program.groups[one.group].request;
    for (const int32_t shape : request.shape_of) add(request.shapes[shape].demand, 1);
  }
  std::erase_if(totals, [](const auto& entry) { return entry.first.starts_with("node:"); });
  for (NodeId node(program.initial_nodes); node < program.topology.node_count(); ++node) {
    for (const auto& [name, total] : program.node_specs[node]->resources) totals[name] -= total;
  }
  return totals;
}

absl::StatusOr<std::vector<Offer>> OffersOf(const Scenario& scenario, bool has_prices) {
  std::vector<Offer> offers;
  for (const NodeSpec& node : scenario.nodes) {
    const bool is_open = node.max_count && node.max_count != node.min_count;
    if (has_prices && is_open && !node.price)
      return node.location.Error("other node types have a price, so this one needs one too");
    // The head stays the head.
    const int least =
        node.max_count ? std::max(node.min_count.value_or(0), offers.empty() && *node.max_count > 0 ? 1 : 0)
                       : node.count.value_or(1);
    offers.push_back({least, std::max(least, node.max_count.value_or(least)),
                      node.price.value_or(has_prices ? 0 : 1), node.resources});
  }
  if (std::none_of(scenario.nodes.begin(), scenario.nodes.end(),
                   [](const NodeSpec& node) { return node.max_count.has_value(); })) {
    return scenario.location.Error(
        "there is nothing to size: give at least one entry of \"nodes\" a \"max_count\"");
  }
  return offers;
}

}  // namespace

absl::StatusOr<SizeResult> Size(const Scenario& scenario, std::optional<int64_t> budget,
                                const Deadline& deadline) {
  SizeResult result;
  result.has_prices = std::any_of(scenario.nodes.begin(), scenario.nodes.end(),
                                  [](const NodeSpec& node) { return node.price.has_value(); });
  PGSIM_ASSIGN_OR_RETURN(std::vector<Offer> offers, OffersOf(scenario, result.has_prices));

  // More nodes of a type than there are bundles and workers cannot all be used.
  std::vector<int> named;
  named.reserve(offers.size());
  for (size_t type = 0; type < offers.size(); ++type) {
    named.push_back(std::clamp(std::max(1, scenario.nodes[type].count.value_or(1)), offers[type].least,
                               offers[type].most));
  }
  auto compiled = CompileSized(scenario, named);
  if (!compiled.ok()) {
    // A step may name a node that only a larger cluster has.
    constexpr int kLargeSample = 1000;
    for (size_t type = 0; type < offers.size(); ++type)
      named[type] = std::clamp(kLargeSample, named[type], offers[type].most);
    compiled = CompileSized(scenario, named);
  }
  PGSIM_ASSIGN_OR_RETURN(const auto sample, std::move(compiled));
  const int64_t useful = sample->bundle_count + sample->work_count() + sample->topology.node_count();
  std::vector<Offer> unlimited = offers;
  for (size_t type = 0; type < offers.size(); ++type) {
    Offer& offer = offers[type];
    const NodeSpec& node = scenario.nodes[type];
    const int64_t enough = std::min(useful + node.nodes_per_replica, kMaxNodes);
    // A cluster file fixes its head by giving it a maximum of one.
    if (node.max_count && (type > 0 || offer.most > 1) && offer.price > 0)
      unlimited[type].most = static_cast<int>(std::max<int64_t>(enough, offer.least));
    const int64_t allowed = std::min(enough, scenario.max_workers.value_or(kMaxNodes) + int64_t{1});
    offer.most = static_cast<int>(std::clamp<int64_t>(allowed, offer.least, offer.most));
  }

  const auto search = [&](bool is_limited, const Quantities& totals, const Deadline& until,
                          const auto& test) {
    const auto try_counts = [&](const std::vector<int>& counts) -> absl::StatusOr<std::optional<bool>> {
      if (!IsAllowed(scenario, counts, is_limited ? scenario.max_workers : std::nullopt))
        return std::optional(false);
      result.timed_out |= until.IsPast();
      if (until.IsPast()) return std::optional<bool>();
      result.clusters_tried += is_limited ? 1 : 0;
      const auto program = CompileSized(scenario, counts);
      // Too few nodes can leave a step naming one that is not there.
      return program.ok() ? test(**program) : std::optional(false);
    };
    return FindCheapest(is_limited ? offers : unlimited, totals,
                        is_limited ? budget.value_or(kDefaultClusters) : kClustersBeyondLimits, try_counts);
  };
  const Lifetimes lifetimes = LifetimesOf(*sample);
  const Quantities totals = LastingTotals(*sample, lifetimes);
  const Quantities needed = ExpectsSomethingToWait(scenario) ? Quantities() : totals;
  const auto could_fit = [&](const Program& program) { return CouldFit(program, lifetimes); };
  const auto passes = [&](const Program& program) { return AlwaysPasses(program, deadline); };
  PGSIM_ASSIGN_OR_RETURN(result.fits, search(true, totals, deadline.Share(0.3), could_fit));
  PGSIM_ASSIGN_OR_RETURN(result.always, search(true, needed, deadline, passes));
  if (!result.always.counts) {
    PGSIM_ASSIGN_OR_RETURN(const SizedCluster beyond, search(false, needed, deadline, passes));
    if (beyond.counts) result.limits_in_the_way = LimitsBelow(scenario, *beyond.counts);
    if (!result.limits_in_the_way.empty()) result.beyond = beyond;
  }
  // What works on Ray fits, whatever the scenario turns out not to need.
  if (result.always.counts && (!result.fits.counts || result.always.cost < result.fits.cost)) {
    result.fits = {result.always.counts, result.always.cost, false};
  }
  return result;
}

}  // namespace pgsim::sim
