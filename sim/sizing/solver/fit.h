// Exact fit: could any scheduler place these bundles on these nodes, all at once?
// Every function here is thread-safe and prints nothing. docs/fit.md describes the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace pgsim::fit {

// Amounts are in 1/10000ths, so this is one CPU, one byte or one whole device.
inline constexpr int64_t kUnit = 10000;
inline constexpr int kAnyNode = -1;

enum class ResourceKind : uint8_t {
  kPooled,
  // An amount takes its whole part in entirely free devices, and its fraction from one other device.
  kPerDevice,
};

enum class Rule : uint8_t {
  kAny,            // PACK and SPREAD
  kSameNode,       // STRICT_PACK
  kDistinctNodes,  // STRICT_SPREAD
};

struct ResourceAmount {
  int resource = 0;  // Index into Problem::resources.
  int64_t value = 0;

  friend auto operator<=>(const ResourceAmount&, const ResourceAmount&) = default;
};

struct Devices {
  int resource = 0;
  std::vector<int64_t> free;  // By device id, each from 0 to kUnit.
};

// Lists each resource at most once, in any order, in either field. What is not listed is zero.
struct Node {
  std::vector<ResourceAmount> free{};  // For a per-device resource, kUnit times the number of idle devices.
  std::vector<Devices> devices{};      // Per-device resources that are partly used.
};

struct BundleToPlace {
  int group = 0;                          // Index into Problem::groups.
  std::vector<ResourceAmount> amounts{};  // Each resource at most once, in any order.
  int node_set = kAnyNode;                // Index into Problem::node_sets: the nodes that its labels allow.
};

struct Problem {
  std::vector<ResourceKind> resources{};
  std::vector<Node> nodes{};
  std::vector<std::vector<int>> node_sets{};  // Node indices, ascending.
  std::vector<Rule> groups{};
  std::vector<BundleToPlace> bundles{};
};

// Without `seconds`, the same problem and budget always give the same answer.
struct Budget {
  int64_t steps = 500'000'000;      // Search and solver work; a step is roughly 10 ns.
  int solver_nodes = 20'000;        // Branch-and-bound nodes for each call of CBC. With 0 it is not called.
  std::optional<double> seconds{};  // Wall clock.
};

enum class FitOutcome : uint8_t { kFits, kDoesNotFit, kUndecided };

// What settled a problem, cheapest first.
enum class Stage : uint8_t {
  kNone,
  kBounds,
  kFirstFit,
  kMatching,
  kRepair,
  kSearch,
  kPatternLp,
  kRounding,
  kGuidedSearch,
  kSolver
};

// "bounds", "first_fit", "pattern_lp" and so on.
std::string_view StageName(Stage stage);

struct DeviceShare {
  int resource = 0;
  int device = 0;
  int64_t value = 0;

  friend bool operator==(const DeviceShare&, const DeviceShare&) = default;
};

struct Assignment {
  int node = 0;
  std::vector<DeviceShare> devices{};

  friend bool operator==(const Assignment&, const Assignment&) = default;
};

struct Answer {
  FitOutcome verdict = FitOutcome::kUndecided;
  Stage stage = Stage::kNone;
  std::vector<Assignment> placement{};  // By bundle, if it fits. It has passed CheckPlacement.
  int64_t steps = 0;                    // What it took of the budget.
};

// Fails with InvalidArgument on a malformed problem, and with FailedPrecondition if the problem needs CBC
// and its shared library is not installed.
absl::StatusOr<Answer> Solve(const Problem& problem, const Budget& budget = {});

// InvalidArgument if an index is out of range, an amount is negative, a resource is listed twice and so on.
absl::Status Validate(const Problem& problem);

// Says what is wrong with a placement for a valid problem. Shares no code with the search.
absl::Status CheckPlacement(const Problem& problem, const std::vector<Assignment>& placement);

enum class Minimality : uint8_t {
  kSmallest,  // No set of fewer bundles conflicts.
  kMinimal,   // Without any one of these bundles, the others fit.
  kUnproven,  // They conflict, but the budget ran out while shrinking the set.
};

// Something that stands in the way of a conflicting set.
struct Limit {
  enum class Kind : uint8_t {
    kResource,  // The amount of resource `index`.
    kDevices,   // That resource `index` comes in separate devices: pooled on each node, it would do.
    kRule,      // The rule of group `index`.
    kLabels,    // The node set `index`.
  };
  Kind kind = Kind::kResource;
  int index = 0;

  friend auto operator<=>(const Limit&, const Limit&) = default;
};

struct Conflict {
  std::vector<int> bundles{};  // Ascending. These cannot all be placed, even with no other bundle.
  Minimality minimality = Minimality::kUnproven;
  // Lifting any one of these makes the set fit or, if `lift_together`, only lifting them all does.
  // Empty if there are no nodes, or if the budget ran out.
  std::vector<Limit> limits{};
  bool lift_together = false;
};

// Explains a problem that does not fit; nullopt if it fits or is undecided. Fails as Solve does.
absl::StatusOr<std::optional<Conflict>> FindConflict(const Problem& problem, const Budget& budget = {});

}  // namespace pgsim::fit
