#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/ray/cluster/amount.h"
#include "sim/ray/cluster/ids.h"
#include "sim/ray/cluster/release.h"

namespace pgsim::sim {

// Ray's predefined resources. Every other name is custom.
inline constexpr ResourceId kCpu{0};
inline constexpr ResourceId kGpu{1};
inline constexpr ResourceId kMemory{2};
inline constexpr ResourceId kObjectStore{3};
inline constexpr ResourceId kFirstCustom{4};

// Amounts as the user wrote them, before Ray's truncation.
using Quantities = std::map<std::string, double>;

// 0 if it is not named.
double QuantityIn(const Quantities& quantities, const std::string& resource);

struct Need {
  ResourceId resource = kNone;
  Amount amount = 0;

  friend auto operator<=>(const Need&, const Need&) = default;
};

// Positive amounts, in ascending order of resource.
using Demand = absl::InlinedVector<Need, 3>;

Amount AmountIn(const Demand& demand, ResourceId resource);
void AddTo(Demand& demand, Need need);

// Whether Ray keeps a free amount for each device of this resource.
bool IsDeviceResource(const std::string& name, const Release& release = kReleases[0]);
bool IsMemoryResource(const std::string& name);

class ResourceTable {
 public:
  explicit ResourceTable(const Release& release = *kNewestRelease);

  ResourceId Intern(const std::string& name);
  // Drops zero amounts, as Ray does.
  Demand Intern(const Quantities& quantities);
  // kNone if nothing in the scenario has or asks for it.
  ResourceId Find(const std::string& name) const;

  const Release& release() const { return *release_; }
  const std::string& name(ResourceId id) const { return names_[id]; }
  bool is_device(ResourceId id) const { return is_device_[id] != 0; }
  ResourceId size() const { return static_cast<ResourceId>(names_.size()); }

 private:
  const Release* release_;
  std::vector<std::string> names_;
  std::vector<char> is_device_;
  std::map<std::string, ResourceId> ids_;
};

// `2`, `0.5`; for memory, `40 GiB`.
std::string FormatQuantity(const std::string& resource, double quantity);
// `{GPU 1, CPU 3}`.
std::string FormatQuantities(const Quantities& quantities);
Quantities ToQuantities(const ResourceTable& table, const Demand& demand);

}  // namespace pgsim::sim
