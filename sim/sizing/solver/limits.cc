// Finds what stands in the way of a conflicting set, by lifting each constraint in turn.
#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/sizing/solver/fit.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

std::vector<Limit> ConstraintsOn(const Problem& problem, const std::vector<int>& bundles) {
  std::set<Limit> limits;
  std::vector<int> members(problem.groups.size());
  for (const int index : bundles) {
    const BundleToPlace& bundle = problem.bundles[index];
    if (problem.groups[bundle.group] != Rule::kAny && ++members[bundle.group] == 2) {
      limits.insert({Limit::Kind::kRule, bundle.group});
    }
    if (bundle.node_set != kAnyNode) limits.insert({Limit::Kind::kLabels, bundle.node_set});
    for (const auto& [resource, value] : bundle.amounts) {
      if (value == 0) continue;
      limits.insert({Limit::Kind::kResource, resource});
      if (problem.resources[resource] == ResourceKind::kPerDevice)
        limits.insert({Limit::Kind::kDevices, resource});
    }
  }
  return {limits.begin(), limits.end()};
}

void PoolDevices(int resource, Problem& problem) {
  problem.resources[resource] = ResourceKind::kPooled;
  for (Node& node : problem.nodes) {
    const auto listed = std::find_if(node.devices.begin(), node.devices.end(),
                                     [&](const Devices& devices) { return devices.resource == resource; });
    if (listed == node.devices.end()) continue;
    node.free.push_back({resource, std::accumulate(listed->free.begin(), listed->free.end(), int64_t{0})});
    node.devices.erase(listed);
  }
}

void Lift(const Limit& limit, Problem& problem) {
  switch (limit.kind) {
    case Limit::Kind::kResource:
      for (BundleToPlace& bundle : problem.bundles) {
        std::erase_if(bundle.amounts,
                      [&](const ResourceAmount& amount) { return amount.resource == limit.index; });
      }
      break;
    case Limit::Kind::kDevices:
      PoolDevices(limit.index, problem);
      break;
    case Limit::Kind::kRule:
      problem.groups[limit.index] = Rule::kAny;
      break;
    case Limit::Kind::kLabels:
      for (BundleToPlace& bundle : problem.bundles) {
        if (bundle.node_set == limit.index) bundle.node_set = kAnyNode;
      }
      break;
  }
}

class LimitSearch {
 public:
  LimitSearch(const Problem& problem, const std::vector<int>& bundles, Effort& effort)
      : problem_(problem), bundles_(bundles), effort_(effort) {}

  // Those of `limits` that are each enough. Halving dismisses many rules or node sets in one solve.
  void CollectSufficient(std::span<const Limit> limits, std::vector<Limit>& sufficient) {
    if (limits.empty() || !FitsWithout(limits)) return;
    if (limits.size() == 1) {
      sufficient.push_back(limits[0]);
      return;
    }
    CollectSufficient(limits.first(limits.size() / 2), sufficient);
    CollectSufficient(limits.subspan(limits.size() / 2), sufficient);
  }

  // Some of `limits` that are enough together, none of them needlessly.
  std::vector<Limit> SufficientTogether(std::vector<Limit> limits) {
    if (!FitsWithout(limits)) return {};
    for (auto index = std::ssize(limits); index-- > 0;) {
      std::vector<Limit> fewer = limits;
      fewer.erase(fewer.begin() + index);
      if (FitsWithout(fewer)) limits = std::move(fewer);
    }
    if (!all_decided_) return {};
    return limits;
  }

  const absl::Status& status() const { return status_; }

 private:
  bool FitsWithout(std::span<const Limit> limits) {
    if (!status_.ok() || effort_.exhausted()) return all_decided_ = false;
    Problem relaxed = problem_;
    for (const Limit& limit : limits) Lift(limit, relaxed);
    const absl::StatusOr<FitOutcome> verdict = Decide(relaxed, bundles_, effort_);
    status_ = verdict.status();
    if (!verdict.ok() || *verdict == FitOutcome::kUndecided) return all_decided_ = false;
    return *verdict == FitOutcome::kFits;
  }

  const Problem& problem_;
  const std::vector<int>& bundles_;
  Effort& effort_;
  absl::Status status_;
  bool all_decided_ = true;
};

}  // namespace

absl::Status FindLimits(const Problem& problem, Effort& effort, Conflict& conflict) {
  const std::vector<Limit> limits = ConstraintsOn(problem, conflict.bundles);
  LimitSearch search(problem, conflict.bundles, effort);
  search.CollectSufficient(limits, conflict.limits);
  if (conflict.limits.empty()) {
    conflict.limits = search.SufficientTogether(limits);
    conflict.lift_together = !conflict.limits.empty();
  }
  return search.status();
}

}  // namespace pgsim::fit
