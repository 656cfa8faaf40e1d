// Shrinks a set of bundles that does not fit. Any part of a set that fits also fits, so bisection is sound.
#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "sim/sizing/solver/fit.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

// Interchangeable bundles: equal, and either in one strict group or in none.
struct BundleKind {
  int shape = 0;
  int strict_group = 0;  // -1 for none.
  std::vector<int> bundles{};
};

// How many bundles of each kind.
using Picked = std::vector<int64_t>;

int64_t SizeOf(const Picked& selection) {
  return std::accumulate(selection.begin(), selection.end(), int64_t{0});
}

// A bundle's greatest share of what the cluster has of any resource.
double DominantShare(const BundleToPlace& bundle, const std::vector<double>& supply) {
  double share = 0;
  for (const ResourceAmount& amount : bundle.amounts) {
    share = std::max(share, static_cast<double>(amount.value) / (supply[amount.resource] + 1));
  }
  return share;
}

std::vector<double> SupplyOf(const Problem& problem) {
  std::vector<double> supply(problem.resources.size());
  for (const Node& node : problem.nodes) {
    for (const ResourceAmount& amount : node.free)
      supply[amount.resource] += static_cast<double>(amount.value);
    for (const Devices& devices : node.devices) {
      for (const int64_t free : devices.free) supply[devices.resource] += static_cast<double>(free);
    }
  }
  return supply;
}

// Largest first, since large bundles make small conflicts.
std::vector<BundleKind> KindsOf(const Problem& problem) {
  const std::vector<double> supply = SupplyOf(problem);
  std::map<std::pair<std::vector<ResourceAmount>, int>, int> shapes;
  std::map<std::tuple<double, int, int>, std::vector<int>> members;
  for (int index = 0; index < std::ssize(problem.bundles); ++index) {
    const BundleToPlace& bundle = problem.bundles[index];
    const int shape = shapes.try_emplace({bundle.amounts, bundle.node_set}, shapes.size()).first->second;
    const int strict_group = problem.groups[bundle.group] == Rule::kAny ? -1 : bundle.group;
    members[{-DominantShare(bundle, supply), shape, strict_group}].push_back(index);
  }
  std::vector<BundleKind> kinds;
  kinds.reserve(members.size());
  for (auto& [key, bundles] : members)
    kinds.push_back({std::get<1>(key), std::get<2>(key), std::move(bundles)});
  return kinds;
}

class ConflictSearch {
 public:
  ConflictSearch(const Problem& problem, Effort& effort)
      : problem_(problem), effort_(effort), kinds_(KindsOf(problem)) {
    for (const BundleKind& kind : kinds_) all_.push_back(std::ssize(kind.bundles));
  }

  // The whole problem must not fit.
  absl::StatusOr<Conflict> Run() {
    Picked best = Shrink(ShortestPrefix(all_));
    TryEachKindAlone(best);
    Minimality minimality = all_decided_ ? Minimality::kMinimal : Minimality::kUnproven;
    if (all_decided_ && ProveSmallest(best)) minimality = Minimality::kSmallest;
    if (!best_is_minimal_) minimality = Minimality::kUnproven;
    if (!status_.ok()) return status_;
    Conflict conflict{BundlesOf(best), minimality};
    std::sort(conflict.bundles.begin(), conflict.bundles.end());
    return conflict;
  }

 private:
  static constexpr size_t kMaxKindsTriedAlone = 64;
  static constexpr int kMaxRivals = 500;
  static constexpr int64_t kStepsForRivals = 5'000'000;

  std::vector<int> BundlesOf(const Picked& selection) const {
    std::vector<int> bundles;
    for (size_t kind = 0; kind < kinds_.size(); ++kind) {
      bundles.insert(bundles.end(), kinds_[kind].bundles.begin(),
                     kinds_[kind].bundles.begin() + selection[kind]);
    }
    return bundles;
  }

  // True only if that is proved.
  bool Conflicts(const Picked& selection) {
    if (!status_.ok() || effort_.exhausted()) return all_decided_ = false;
    const absl::StatusOr<FitOutcome> verdict = Decide(problem_, BundlesOf(selection), effort_);
    status_ = verdict.status();
    if (!verdict.ok() || *verdict == FitOutcome::kUndecided) return all_decided_ = false;
    return *verdict == FitOutcome::kDoesNotFit;
  }

  // The least n for which selection(n) conflicts, given that selection(most) does.
  int64_t Bisect(int64_t most, const std::function<Picked(int64_t)>& selection) {
    // The two ends are the likeliest answers.
    if (most == 0 || !Conflicts(selection(most - 1))) return most;
    if (--most == 0 || Conflicts(selection(0))) return 0;
    for (int64_t least = 1; least < most;) {
      const int64_t middle = (least + most) / 2;
      if (Conflicts(selection(middle))) {
        most = middle;
      } else {
        least = middle + 1;
      }
    }
    return most;
  }

  Picked ShortestPrefix(const Picked& whole) {
    const auto prefix = [&](int64_t size) {
      Picked selection = whole;
      for (int64_t& count : selection) {
        count = std::min(count, size);
        size -= count;
      }
      return selection;
    };
    return prefix(Bisect(SizeOf(whole), prefix));
  }

  // Equal for two kinds whose bundles could trade places together with their whole groups.
  std::vector<int64_t> RoleOf(size_t kind, const Picked& selection) const {
    const int group = kinds_[kind].strict_group;
    if (group < 0) return {kinds_[kind].shape};
    std::vector<int64_t> role = {kinds_[kind].shape, static_cast<int64_t>(problem_.groups[group])};
    for (size_t other = 0; other < kinds_.size(); ++other) {
      if (kinds_[other].strict_group == group)
        role.insert(role.end(), {kinds_[other].shape, selection[other]});
    }
    return role;
  }

  // Drops bundles, smallest first, until each one left is needed.
  Picked Shrink(Picked selection) {
    std::set<std::vector<int64_t>> needed_roles;
    for (size_t kind = kinds_.size(); kind-- > 0 && !effort_.exhausted();) {
      if (selection[kind] == 0 || needed_roles.contains(RoleOf(kind, selection))) continue;
      selection[kind] = Bisect(selection[kind], [&](int64_t count) {
        Picked trial = selection;
        trial[kind] = count;
        return trial;
      });
      if (selection[kind] > 0) needed_roles.insert(RoleOf(kind, selection));
    }
    if (effort_.exhausted()) all_decided_ = false;
    return selection;
  }

  // Catches small bundles that conflict through a label or a rule, which the largest-first order passes over.
  void TryEachKindAlone(Picked& best) {
    std::set<std::tuple<int, Rule, int64_t>> tried;
    for (size_t kind = 0; kind < kinds_.size() && tried.size() < kMaxKindsTriedAlone; ++kind) {
      Picked alone(kinds_.size());
      alone[kind] = std::min(all_[kind], SizeOf(best) - 1);
      const Rule rule = problem_.groups[problem_.bundles[kinds_[kind].bundles[0]].group];
      if (alone[kind] <= 0 || !tried.emplace(kinds_[kind].shape, rule, alone[kind]).second) continue;
      if (Conflicts(alone)) best = Shrink(alone);
    }
  }

  // Tries every selection with one bundle fewer than `best`, and improves `best` whenever one conflicts.
  bool ProveSmallest(Picked& best) {
    const int64_t stop_at = effort_.spent() + kStepsForRivals;
    Picked rival(kinds_.size());
    FillFrom(0, SizeOf(best) - 1, rival);
    for (int tried = 0; tried < kMaxRivals && effort_.spent() < stop_at; ++tried) {
      if (Conflicts(rival)) {
        best = Shrink(rival);
        best_is_minimal_ = all_decided_;
        FillFrom(0, SizeOf(best) - 1, rival);
      } else if (!all_decided_ || !NextOfSameSize(rival)) {
        return all_decided_;
      }
    }
    return false;
  }

  void FillFrom(size_t first, int64_t size, Picked& selection) const {
    for (size_t kind = first; kind < selection.size(); ++kind) {
      selection[kind] = std::min(size, all_[kind]);
      size -= selection[kind];
    }
  }

  // Steps in descending lexicographic order; false after the last.
  bool NextOfSameSize(Picked& selection) const {
    int64_t later = 0;
    int64_t room_later = 0;
    for (size_t kind = selection.size(); kind-- > 0;) {
      if (selection[kind] > 0 && later < room_later) {
        --selection[kind];
        FillFrom(kind + 1, later + 1, selection);
        return true;
      }
      later += selection[kind];
      room_later += all_[kind];
    }
    return false;
  }

  const Problem& problem_;
  Effort& effort_;
  std::vector<BundleKind> kinds_;
  Picked all_;
  absl::Status status_;
  bool all_decided_ = true;
  bool best_is_minimal_ = true;
};

}  // namespace

absl::StatusOr<std::optional<Conflict>> FindConflict(const Problem& problem, const Budget& budget) {
  if (absl::Status status = Validate(problem); !status.ok()) return status;
  std::vector<int> bundles(problem.bundles.size());
  std::iota(bundles.begin(), bundles.end(), 0);
  Effort effort(budget);
  const absl::StatusOr<FitOutcome> verdict = Decide(problem, bundles, effort);
  if (!verdict.ok()) return verdict.status();
  if (*verdict != FitOutcome::kDoesNotFit) return std::optional<Conflict>();

  absl::StatusOr<Conflict> conflict = ConflictSearch(problem, effort).Run();
  if (!conflict.ok()) return conflict.status();
  // With steps of its own, so that a set that was hard to shrink is still explained.
  Effort effort_for_limits({budget.steps / 4, budget.solver_nodes, effort.seconds_left()});
  if (absl::Status status = FindLimits(problem, effort_for_limits, *conflict); !status.ok()) return status;
  return std::optional(*std::move(conflict));
}

}  // namespace pgsim::fit
