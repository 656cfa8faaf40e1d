#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/sizing/solver/fit.h"

namespace pgsim::fit {
namespace {

constexpr int64_t kMaxDevicesPerNode = 1 << 20;

// Each check returns what is wrong, or nullptr.
class Validator {
 public:
  explicit Validator(const Problem& problem) : problem_(problem), last_listed_by_(problem.resources.size()) {}

  const char* CheckNode(const Node& node) {
    if (const char* flaw = CheckAmounts(node.free)) return flaw;
    for (const ResourceAmount& amount : node.free) {
      if (!IsPerDevice(amount.resource)) continue;
      if (amount.value % kUnit != 0) return "has a fractional number of devices";
      if (amount.value / kUnit > kMaxDevicesPerNode) return "has more than 1048576 devices";
    }
    for (const Devices& devices : node.devices) {
      if (const char* flaw = CheckResource(devices.resource)) return flaw;
      if (!IsPerDevice(devices.resource)) return "lists devices of a pooled resource";
      for (const int64_t free : devices.free) {
        if (free < 0 || free > kUnit) return "has a device with a free amount outside 0 to 1";
      }
    }
    return nullptr;
  }

  const char* CheckNodeSet(const std::vector<int>& set) const {
    if (std::adjacent_find(set.begin(), set.end(), std::greater_equal()) != set.end())
      return "is not ascending";
    if (!set.empty() && (set.front() < 0 || set.back() >= std::ssize(problem_.nodes)))
      return "has an unknown node";
    return nullptr;
  }

  const char* CheckBundle(const BundleToPlace& bundle) {
    if (bundle.group < 0 || bundle.group >= std::ssize(problem_.groups)) return "has an unknown group";
    if (bundle.node_set < kAnyNode || bundle.node_set >= std::ssize(problem_.node_sets))
      return "has an unknown node set";
    return CheckAmounts(bundle.amounts);
  }

 private:
  bool IsPerDevice(int resource) const { return problem_.resources[resource] == ResourceKind::kPerDevice; }

  const char* CheckAmounts(const std::vector<ResourceAmount>& amounts) {
    ++owner_;
    for (const ResourceAmount& amount : amounts) {
      if (const char* flaw = CheckResource(amount.resource)) return flaw;
      if (amount.value < 0) return "has a negative amount";
    }
    return nullptr;
  }

  const char* CheckResource(int resource) {
    if (resource < 0 || resource >= std::ssize(problem_.resources)) return "has an unknown resource";
    if (last_listed_by_[resource] == owner_) return "lists a resource twice";
    last_listed_by_[resource] = owner_;
    return nullptr;
  }

  const Problem& problem_;
  int64_t owner_ = 0;  // Counts the nodes and bundles seen.
  std::vector<int64_t> last_listed_by_;
};

absl::Status Malformed(const char* kind, size_t index, const char* flaw) {
  return absl::InvalidArgumentError(absl::StrCat(kind, " ", index, " ", flaw));
}

}  // namespace

absl::Status Validate(const Problem& problem) {
  Validator validator(problem);
  for (size_t i = 0; i < problem.nodes.size(); ++i) {
    if (const char* flaw = validator.CheckNode(problem.nodes[i])) return Malformed("node", i, flaw);
  }
  for (size_t i = 0; i < problem.node_sets.size(); ++i) {
    if (const char* flaw = validator.CheckNodeSet(problem.node_sets[i]))
      return Malformed("node set", i, flaw);
  }
  for (size_t i = 0; i < problem.bundles.size(); ++i) {
    if (const char* flaw = validator.CheckBundle(problem.bundles[i])) return Malformed("bundle", i, flaw);
  }
  return absl::OkStatus();
}

}  // namespace pgsim::fit
