#include "sim/ray/core/call_checks.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/devices/vendors.h"

namespace pgsim::sim {
namespace {

constexpr const char* kReservedResource = "bundle";

template <typename... Parts>
Rejection Reject(const char* rule, const Parts&... parts) {
  return {rule, absl::StrCat(parts...)};
}

std::optional<Rejection> CheckSelector(const Labels& written, bool takes_exists = false) {
  const absl::StatusOr<Selector> selector = ParseSelector(written, takes_exists);
  if (selector.ok()) return std::nullopt;
  return Reject("label-selector", selector.status().message());
}

std::optional<Rejection> CheckLifetime(const std::optional<std::string>& lifetime, bool of_actor) {
  if (!lifetime || *lifetime == "detached" || (of_actor && *lifetime == "non_detached")) return std::nullopt;
  return Reject("lifetime", "lifetime must be unset or \"detached\", not ", Quoted(*lifetime),
                DidYouMean(*lifetime, {"detached"}));
}

std::optional<Rejection> CheckBundles(const GroupOptions& group) {
  int64_t size = 0;
  for (const BundleSpec& bundle : group.bundles) {
    const auto is_zero = [](const auto& entry) { return entry.second == 0; };
    if (bundle.count > 0 && std::all_of(bundle.resources.begin(), bundle.resources.end(), is_zero)) {
      return Reject("empty-bundle", "bundle ", size, " is empty or has only 0 values");
    }
    size += bundle.count;
  }
  if (size == 0) return Reject("no-bundles", "bundles must be a non-empty list");
  if (!group.selectors) return std::nullopt;
  if (std::ssize(*group.selectors) != size) {
    return Reject("label-selector", "bundle_label_selector has ",
                  CountOf(std::ssize(*group.selectors), "selector"), " for ", CountOf(size, "bundle"));
  }
  for (const Labels& selector : *group.selectors) {
    if (auto rejection = CheckSelector(selector)) return rejection;
  }
  return std::nullopt;
}

// Ray's _validate_topology_strategy.
std::optional<Rejection> CheckTopology(const GroupOptions& group, const Release& release) {
  constexpr const char* kRule = "topology-strategy";
  if (!group.topology_strategy) return std::nullopt;
  if (!release.knows_racks) return Reject(kRule, "Ray ", release.name, " has no topology_strategy");
  if (group.states_strategy)
    return Reject(kRule, "give strategy or topology_strategy, not both; the key ", kNodeIdLabel,
                  " says how to spread over nodes");
  int labels = 0;
  for (const auto& [key, strategy] : *group.topology_strategy) {
    if (key == kNodeIdLabel) continue;
    if (key.empty() || ++labels > 1)
      return Reject(kRule, "topology_strategy takes one named label beside ", kNodeIdLabel);
    if (strategy != "STRICT_PACK")
      return Reject(kRule, "the label ", Quoted(key), " takes only STRICT_PACK, not ", Quoted(strategy));
  }
  return std::nullopt;
}

std::optional<Rejection> CheckRackModels(const GroupOptions& group) {
  if (!group.selectors) return std::nullopt;
  for (const char* model : {"GB200", "GB300"}) {
    const auto selects = [&](const Labels& selector) {
      const auto found = selector.find("ray.io/accelerator-type");
      return found != selector.end() && found->second == model;
    };
    if (std::ranges::any_of(*group.selectors, selects) && !std::ranges::all_of(*group.selectors, selects))
      return Reject("label-selector", "if one bundle selects ", model, ", every bundle must");
  }
  return std::nullopt;
}

std::optional<Rejection> CheckQuantity(const std::string& resource, double quantity, const Release& release) {
  const std::string asked = absl::StrCat(resource, " ", Decimal(quantity));
  if (quantity < 0) return Reject("negative-amount", asked, ": a quantity cannot be negative");
  if (quantity > 0 && quantity * kUnit < 1) {
    return Reject("too-precise", asked, ": precision cannot go beyond 0.0001");
  }
  const Vendor* vendor = DefaultVendorOf(resource);
  const DeviceQuantity rule =
      vendor == nullptr || release.minor < vendor->since ? DeviceQuantity::kAny : vendor->quantity;
  if (rule == DeviceQuantity::kChipSlice && quantity != 1 && quantity != 2 && quantity != 4 &&
      quantity != 8) {
    return Reject("device-quantity", asked, ": ", resource, " chips come in 1, 2, 4 or 8");
  }
  if (quantity == std::floor(quantity)) return std::nullopt;
  if (rule == DeviceQuantity::kWhole) {
    return Reject("device-quantity", asked, ": this device cannot be shared");
  }
  if (IsDeviceResource(resource, release) && quantity > 1) {
    return Reject("device-quantity", asked, ": quantities above 1 must be whole numbers");
  }
  return std::nullopt;
}

std::optional<Rejection> CheckQuantities(const WorkOptions& work, const Release& release) {
  for (const auto& [name, option] :
       {std::pair{"CPU", "num_cpus"}, {"GPU", "num_gpus"}, {"memory", "memory"}}) {
    if (work.resources.contains(name)) {
      return Reject("reserved-resource", "resources must not name ", name, "; use ", option);
    }
  }
  for (const char* name : {"object_store_memory", kReservedResource}) {
    if (work.resources.contains(name)) return Reject("reserved-resource", "resources must not name ", name);
  }
  Quantities all = work.resources;
  all["CPU"] = work.num_cpus.value_or(0);
  all["GPU"] = work.num_gpus.value_or(0);
  all["memory"] = work.memory.value_or(0);
  for (const auto& [name, quantity] : all) {
    if (auto rejection = CheckQuantity(name, quantity, release)) return rejection;
  }
  return std::nullopt;
}

std::optional<Rejection> CheckScheduling(const WorkOptions& work, bool names_a_group) {
  if (!work.scheduling) return std::nullopt;
  const SchedulingSpec& scheduling = *work.scheduling;
  if (names_a_group) {
    return Reject("scheduling-strategy",
                  "placement_group cannot be combined with another scheduling_strategy");
  }
  if (scheduling.affinity.spill_on_unavailable && !scheduling.affinity.soft) {
    return Reject("scheduling-strategy", "_spill_on_unavailable needs soft to be true");
  }
  if (scheduling.affinity.fail_on_unavailable && scheduling.affinity.soft) {
    return Reject("scheduling-strategy", "_fail_on_unavailable needs soft to be false");
  }
  if (scheduling.policy == WorkPolicy::kLabels && scheduling.hard.empty() && scheduling.soft.empty()) {
    return Reject("scheduling-strategy", "hard and soft cannot both be empty");
  }
  if (auto rejection = CheckSelector(scheduling.hard, true)) return rejection;
  return CheckSelector(scheduling.soft, true);
}

bool FitsSomeBundle(const Quantities& request, const GroupDeclaration& group) {
  return std::any_of(group.written.begin(), group.written.end(), [&](const Quantities& bundle) {
    return std::all_of(request.begin(), request.end(), [&](const auto& asked) {
      const auto offered = bundle.find(asked.first);
      return asked.second <= (offered == bundle.end() ? 0 : offered->second);
    });
  });
}

std::string DescribeShapes(const GroupDeclaration& group) {
  std::vector<std::string> shapes;
  shapes.reserve(group.written.size());
  for (const Quantities& shape : group.written) shapes.push_back(FormatQuantities(shape));
  return absl::StrCat(group.name, ", whose bundles are ", ListOf(shapes, 4));
}

}  // namespace

std::optional<Rejection> CheckGroupCall(const GroupOptions& group, bool has_soft_target,
                                        const Release& release) {
  if (auto rejection = CheckTopology(group, release)) return rejection;
  const std::string& strategy = group.NodeStrategy();
  if (has_soft_target && strategy != "STRICT_PACK") {
    return Reject("soft-target", "_soft_target_node_id only works with STRICT_PACK, not ", strategy);
  }
  if (group.rejection) return group.rejection;
  if (auto rejection = CheckBundles(group)) return rejection;
  if (auto rejection = release.knows_racks ? CheckRackModels(group) : std::nullopt) return rejection;
  const std::vector<std::string> strategies = StrategyNames();
  if (std::find(strategies.begin(), strategies.end(), strategy) == strategies.end()) {
    return Reject("strategy", "invalid placement group strategy ", Quoted(strategy), ", not one of ",
                  ListOf(strategies, 4, "or"), DidYouMean(strategy, strategies));
  }
  if (auto rejection = CheckLifetime(group.lifetime, false)) return rejection;
  for (const BundleSpec& bundle : group.bundles) {
    if (bundle.count > 0 && bundle.resources.contains(kReservedResource)) {
      return Reject("reserved-resource", "\"bundle\" is a system reserved resource");
    }
  }
  return std::nullopt;
}

std::optional<Rejection> CheckWorkOptions(const WorkOptions& work, bool names_a_group,
                                          const Release& release) {
  if (work.rejection) return work.rejection;
  if (auto rejection = CheckQuantities(work, release)) return rejection;
  if (auto rejection = CheckSelector(work.selector)) return rejection;
  for (const Labels& fallback : work.fallbacks) {
    if (auto rejection = CheckSelector(fallback)) return rejection;
  }
  if (work.retries.value_or(0) < kUnlimited) {
    return Reject("retries", work.kind == WorkKind::kTask ? "max_retries" : "max_restarts",
                  " must be -1 or more, not ", work.retries.value_or(0));
  }
  if (auto rejection = CheckLifetime(work.lifetime, true)) return rejection;
  return CheckScheduling(work, names_a_group);
}

WorkRequests RequestsOf(const WorkOptions& work) {
  if (work.kind == WorkKind::kJob) return {};
  Quantities held = work.resources;
  if (work.num_gpus) held["GPU"] = *work.num_gpus;
  if (work.accelerator_type) held["accelerator_type:" + *work.accelerator_type] = 0.001;
  // Even `num_gpus=0` counts as a declaration; memory does not.
  const bool default_actor = work.kind == WorkKind::kActor && held.empty() && !work.num_cpus;
  if (work.memory) held["memory"] = std::trunc(*work.memory);
  if (!default_actor) held["CPU"] = work.num_cpus.value_or(1);
  std::erase_if(held, [](const auto& entry) { return entry.second == 0; });
  WorkRequests requests{held, held};
  if (default_actor) requests.placement["CPU"] = 1;
  return requests;
}

std::optional<Rejection> CheckWorkInGroup(const WorkRequests& requests, int bundle_index,
                                          const GroupDeclaration* group) {
  if (group == nullptr) {
    if (bundle_index == kAnyBundle) return std::nullopt;
    return Reject("bundle-index", "without a placement group the bundle index must be -1, not ",
                  bundle_index);
  }
  if (group->rejection) return Reject("group-rejected", "its group ", group->name, " was rejected");
  if (bundle_index < kAnyBundle || bundle_index >= group->request.size()) {
    return Reject("bundle-index", "bundle index ", bundle_index, " is invalid: ", group->name, " has ",
                  CountOf(group->request.size(), "bundle"));
  }
  if (!FitsSomeBundle(requests.held, *group)) {
    return Reject("fits-no-bundle", FormatQuantities(requests.held), " cannot fit into any bundles of ",
                  DescribeShapes(*group));
  }
  if (!FitsSomeBundle(requests.placement, *group)) {
    return Reject("creation-cpu", "an actor without num_cpus requires 1 CPU for creation, and ",
                  FormatQuantities(requests.placement), " cannot fit into any bundles of ",
                  DescribeShapes(*group));
  }
  return std::nullopt;
}

}  // namespace pgsim::sim
