// Ray's accelerator managers, one row each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/ray/cluster/release.h"

namespace pgsim::sim {

// What a task or actor may ask for, beyond the scheduler's own rules.
enum class DeviceQuantity : uint8_t { kAny, kWhole, kChipSlice };

struct Vendor {
  const char* name;
  const char* resource;
  const char* variable;
  const char* noset_ending;
  DeviceQuantity quantity = DeviceQuantity::kAny;
  bool knows_no_dev_files = false;    // Whether the list `NoDevFiles` is empty, or one id.
  bool noset_takes_any_text = false;  // Otherwise only `1` and `true`.
  const char* prefix = "";            // Of the list.
  const char* stand_in = nullptr;     // Used instead of `variable` where only it is set.
  const char* outlawed = nullptr;     // An error where `variable` is unset.
  bool sets_chip_bounds = false;
  const char* id_prefix = "";
  const char* former =
      nullptr;  // Read where `variable` is unset, with or without a prefix that ends in a colon.
  // The minor releases that have this row.
  int since = 0;
  int before = INT32_MAX;

  std::string noset() const { return std::string("RAY_EXPERIMENTAL_NOSET_") + noset_ending; }
};

inline constexpr const char* kCudaVariable = "CUDA_VISIBLE_DEVICES";
inline constexpr const char* kHipVariable = "HIP_VISIBLE_DEVICES";
inline constexpr const char* kNeuronVariable = "NEURON_RT_VISIBLE_CORES";
inline constexpr const char* kAscendVariable = "ASCEND_RT_VISIBLE_DEVICES";
inline constexpr const char* kOverrideOnZeroVariable = "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO";
inline constexpr const char* kChipBoundsVariable = "TPU_CHIPS_PER_HOST_BOUNDS";
inline constexpr const char* kHostBoundsVariable = "TPU_HOST_BOUNDS";

// NVIDIA, the default, comes first.
std::vector<const Vendor*> Vendors(const Release& release);
const Vendor* DefaultVendor();

// The first with this resource; null if it is no accelerator.
const Vendor* DefaultVendorOf(const std::string& resource);

// That of an accelerator resource, on a node of this vendor.
const Vendor* ManagerOf(const Vendor* vendor, const std::string& resource);

// One for each accelerator resource. All of them act on every node, whatever devices it has.
std::vector<const Vendor*> ManagersOn(const Vendor& vendor, const Release& release);

// Every variable that a manager reads or writes.
std::vector<std::string> DeviceVariables();

}  // namespace pgsim::sim
