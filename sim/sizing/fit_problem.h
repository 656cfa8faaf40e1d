#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/status.h"
#include "sim/check/judge/lifetimes.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/cluster.h"
#include "sim/sizing/fit_allowance.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::sim {

// Enough for a diagnosis or one of many sizes, within a fraction of a second.
inline constexpr fit::Budget kQuickFit{.steps = 20'000'000, .solver_nodes = 0};

// Bundles that cannot all be placed, even with no others.
struct FitConflict {
  std::map<size_t, std::vector<int>> bundles;  // By the position in which their group was added.
  bool is_smallest = false;
  std::string resource;  // The limiting one, if one is.
  std::string limit;     // In words: "GPU", "STRICT_SPREAD", "the size of single GPU devices".
};

// Asks the exact solver about groups on what a cluster's usable nodes have free.
class FitProblem {
 public:
  explicit FitProblem(const Cluster& cluster);
  // The work that is aimed at a group, on that group's bundles. Each occupant counts as one group added.
  FitProblem(const Program& program, GroupId group, const std::vector<Occupant>& occupants);

  // Adds the bundles for which `placed` has kNone; all, if it is empty.
  void AddGroup(const GroupRequest& request, const std::vector<NodeId>& placed = {});
  // Work counts as a group with a bundle for each copy. In a placement group, it takes nothing more.
  void Add(const Program& program, const Occupant& occupant);

  struct Answer {
    std::optional<bool> fits;
    std::vector<std::vector<NodeId>> nodes;  // If it fits: for each group added, and each bundle.
  };
  absl::StatusOr<Answer> Solve(const fit::Budget& budget) const;
  absl::StatusOr<Answer> SolveWithin(FitAllowance& allowance) const;
  // Empty if it fits, or the budget ran out.
  absl::StatusOr<std::optional<FitConflict>> FindConflict(const fit::Budget& budget) const;

 private:
  explicit FitProblem(const Topology& topology);

  int NodeSet(FilterId filter, const std::vector<NodeId>& excluded);
  // Confines `domains_[next]` and those after it to one value each, in every way until all fits.
  absl::StatusOr<fit::Answer> SolveInDomains(const fit::Problem& problem, size_t next,
                                             FitAllowance& allowance, int& tries) const;
  std::string Describe(const fit::Limit& limit) const;

  const Topology& topology_;
  std::vector<NodeId> nodes_;
  std::vector<std::vector<NodeId>> placed_;
  std::vector<int32_t> bundle_indices_;
  // A group that must keep to one value of a label, and the positions of each value's nodes.
  struct Confinement {
    int group = 0;
    std::string label;
    std::vector<std::vector<int>> choices;
  };
  std::vector<Confinement> domains_;
  std::map<std::pair<FilterId, std::vector<NodeId>>, int> node_sets_;
  fit::Problem problem_;
};

// The same nodes in the same states, with nothing on them.
Cluster Emptied(const Cluster& cluster);

}  // namespace pgsim::sim
