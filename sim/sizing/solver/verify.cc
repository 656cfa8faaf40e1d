// Judges a placement from the problem alone. It must stay independent of the search.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {
namespace {

// Takes bundles one at a time. Each check returns what is wrong with the bundle, or nullptr.
class PlacementChecker {
 public:
  explicit PlacementChecker(const Problem& problem)
      : problem_(problem), node_of_group_(problem.groups.size(), -1) {}

  const char* Check(const BundleToPlace& bundle, const Assignment& assignment) {
    const int node = assignment.node;
    if (node < 0 || node >= std::ssize(problem_.nodes)) return "is on an unknown node";
    if (bundle.node_set != kAnyNode) {
      const std::vector<int>& allowed = problem_.node_sets[bundle.node_set];
      if (!std::binary_search(allowed.begin(), allowed.end(), node))
        return "is on a node that its labels exclude";
    }
    if (const char* flaw = CheckRule(bundle.group, node)) return flaw;
    int64_t shares = 0;
    for (const ResourceAmount& amount : bundle.amounts) {
      if (problem_.resources[amount.resource] == ResourceKind::kPooled) {
        if (!Take(node, amount.resource, kPool, amount.value)) return "overfills its node";
      } else {
        if (const char* flaw = CheckShares(amount, assignment)) return flaw;
        shares += amount.value / kUnit + (amount.value % kUnit == 0 ? 0 : 1);
      }
    }
    return shares == std::ssize(assignment.devices) ? nullptr : "holds a device that it did not ask for";
  }

 private:
  static constexpr int kPool = -1;

  const char* CheckRule(int group, int node) {
    if (problem_.groups[group] == Rule::kSameNode) {
      if (node_of_group_[group] == -1) node_of_group_[group] = node;
      if (node_of_group_[group] != node) return "is apart from its group";
    }
    if (problem_.groups[group] == Rule::kDistinctNodes && !visited_.emplace(group, node).second) {
      return "shares a node with another of its group";
    }
    return nullptr;
  }

  const char* CheckShares(const ResourceAmount& amount, const Assignment& assignment) {
    int64_t whole = 0;
    int64_t fraction = 0;
    for (const DeviceShare& share : assignment.devices) {
      if (share.resource != amount.resource) continue;
      if (share.device < 0 || share.value <= 0) return "has a malformed device share";
      if (!Take(assignment.node, share.resource, share.device, share.value)) return "overfills a device";
      if (share.value == kUnit) {
        ++whole;
      } else if (std::exchange(fraction, share.value) != 0) {
        return "has a fraction that spans devices";
      }
    }
    return whole * kUnit + fraction == amount.value ? nullptr : "does not hold the devices that it asked for";
  }

  // Subtracts, so that no sum can overflow.
  bool Take(int node, int resource, int device, int64_t value) {
    const auto [entry, is_new] = left_.try_emplace({node, resource, device});
    if (is_new) entry->second = InitiallyFree(problem_.nodes[node], resource, device);
    entry->second -= value;
    return entry->second >= 0;
  }

  static int64_t InitiallyFree(const Node& node, int resource, int device) {
    for (const ResourceAmount& amount : node.free) {
      if (amount.resource != resource) continue;
      if (device == kPool) return amount.value;
      return device < amount.value / kUnit ? kUnit : 0;
    }
    for (const Devices& devices : node.devices) {
      if (devices.resource == resource && device < std::ssize(devices.free)) return devices.free[device];
    }
    return 0;
  }

  const Problem& problem_;
  std::vector<int> node_of_group_;
  std::set<std::pair<int, int>> visited_;              // Group and node.
  std::map<std::tuple<int, int, int>, int64_t> left_;  // By node, resource and device.
};

}  // namespace

absl::Status CheckPlacement(const Problem& problem, const std::vector<Assignment>& placement) {
  if (placement.size() != problem.bundles.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(placement.size(), " assignments for ", problem.bundles.size(), " bundles"));
  }
  PlacementChecker checker(problem);
  for (size_t i = 0; i < placement.size(); ++i) {
    if (const char* flaw = checker.Check(problem.bundles[i], placement[i])) {
      return absl::InvalidArgumentError(absl::StrCat("bundle ", i, " ", flaw));
    }
  }
  return absl::OkStatus();
}

}  // namespace pgsim::fit
