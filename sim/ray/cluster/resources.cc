#include "sim/ray/cluster/resources.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"

namespace pgsim::sim {

double QuantityIn(const Quantities& quantities, const std::string& resource) {
  const auto found = quantities.find(resource);
  return found == quantities.end() ? 0 : found->second;
}

Amount AmountIn(const Demand& demand, ResourceId resource) {
  for (const Need& need : demand) {
    if (need.resource == resource) return need.amount;
  }
  return 0;
}

void AddTo(Demand& demand, Need need) {
  if (need.amount == 0) return;
  auto* at = std::find_if(demand.begin(), demand.end(),
                          [&](const Need& other) { return other.resource >= need.resource; });
  if (at != demand.end() && at->resource == need.resource) {
    at->amount = SaturatingAdd(at->amount, need.amount);
  } else {
    demand.insert(at, need);
  }
}

bool IsDeviceResource(const std::string& name, const Release& release) {
  if (release.minor >= 61 && (name == "FURIOSA" || name == "TTNPU" || name == "MBLT" || name == "MLU"))
    return true;
  return name == "GPU" || name == "neuron_cores" || name == "TPU" || name == "NPU" || name == "HPU" ||
         name == "RBLN";
}

bool IsMemoryResource(const std::string& name) { return name == "memory" || name == "object_store_memory"; }

ResourceTable::ResourceTable(const Release& release) : release_(&release) {
  for (const char* name : {"CPU", "GPU", "memory", "object_store_memory"}) Intern(name);
}

ResourceId ResourceTable::Intern(const std::string& name) {
  const auto [entry, added] = ids_.try_emplace(name, size());
  if (added) {
    names_.push_back(name);
    is_device_.push_back(IsDeviceResource(name, *release_) ? 1 : 0);
  }
  return entry->second;
}

Demand ResourceTable::Intern(const Quantities& quantities) {
  Demand demand;
  for (const auto& [name, quantity] : quantities) {
    if (quantity > 0) AddTo(demand, {Intern(name), ToAmount(quantity)});
  }
  return demand;
}

ResourceId ResourceTable::Find(const std::string& name) const {
  const auto entry = ids_.find(name);
  return entry == ids_.end() ? kNone : entry->second;
}

std::string FormatQuantity(const std::string& resource, double quantity) {
  // One digit beyond Ray's precision.
  constexpr double kShown = 10 * kUnit;
  if (std::abs(quantity) < 1024)
    return Decimal(std::abs(quantity) * kUnit < 1 ? quantity : std::round(quantity * kShown) / kShown);
  if (!IsMemoryResource(resource)) return Decimal(quantity);
  const char* unit = "";
  for (const char* larger : {" KiB", " MiB", " GiB", " TiB"}) {
    if (std::abs(quantity) < 1024) break;
    quantity /= 1024;
    unit = larger;
  }
  return Decimal(std::round(quantity * 100) / 100) + unit;
}

std::string FormatQuantities(const Quantities& quantities) {
  std::vector<std::string> parts;
  for (const auto& [name, quantity] : quantities) {
    parts.insert(name == "GPU" ? parts.begin() : parts.end(), name + " " + FormatQuantity(name, quantity));
  }
  return absl::StrCat("{", absl::StrJoin(parts, ", "), "}");
}

Quantities ToQuantities(const ResourceTable& table, const Demand& demand) {
  Quantities quantities;
  for (const Need& need : demand) quantities[table.name(need.resource)] = ToDouble(need.amount);
  return quantities;
}

}  // namespace pgsim::sim
