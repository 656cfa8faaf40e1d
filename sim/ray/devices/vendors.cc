#include "sim/ray/devices/vendors.h"

#include <set>

namespace pgsim::sim {
namespace {

constexpr Vendor kVendors[] = {
    {.name = "nvidia",
     .resource = "GPU",
     .variable = kCudaVariable,
     .noset_ending = kCudaVariable,
     .knows_no_dev_files = true},
    {.name = "amd",
     .resource = "GPU",
     .variable = kHipVariable,
     .noset_ending = kHipVariable,
     .knows_no_dev_files = true,
     .stand_in = kCudaVariable,
     .outlawed = "ROCR_VISIBLE_DEVICES",
     .before = 61},
    {.name = "amd",
     .resource = "GPU",
     .variable = kHipVariable,
     .noset_ending = kHipVariable,
     .knows_no_dev_files = true,
     .outlawed = "ROCR_VISIBLE_DEVICES",
     .since = 61},
    {.name = "intel",
     .resource = "GPU",
     .variable = "ONEAPI_DEVICE_SELECTOR",
     .noset_ending = "ONEAPI_DEVICE_SELECTOR",
     .knows_no_dev_files = true,
     .prefix = "level_zero:",
     .before = 61},
    {.name = "intel",
     .resource = "GPU",
     .variable = "ZE_AFFINITY_MASK",
     .noset_ending = "ZE_AFFINITY_MASK",
     .knows_no_dev_files = true,
     .former = "ONEAPI_DEVICE_SELECTOR",
     .since = 61},
    {.name = "metax",
     .resource = "GPU",
     .variable = kCudaVariable,
     .noset_ending = kCudaVariable,
     .noset_takes_any_text = true},
    {.name = "google",
     .resource = "TPU",
     .variable = "TPU_VISIBLE_CHIPS",
     .noset_ending = "TPU_VISIBLE_CHIPS",
     .quantity = DeviceQuantity::kChipSlice,
     .sets_chip_bounds = true},
    {.name = "aws",
     .resource = "neuron_cores",
     .variable = kNeuronVariable,
     .noset_ending = kNeuronVariable,
     .quantity = DeviceQuantity::kWhole},
    {.name = "habana",
     .resource = "HPU",
     .variable = "HABANA_VISIBLE_MODULES",
     .noset_ending = "HABANA_VISIBLE_MODULES",
     .quantity = DeviceQuantity::kWhole},
    {.name = "ascend",
     .resource = "NPU",
     .variable = kAscendVariable,
     .noset_ending = kAscendVariable,
     .knows_no_dev_files = true},
    {.name = "rebellions",
     .resource = "RBLN",
     .variable = "RBLN_DEVICES",
     .noset_ending = "RBLN_RT_VISIBLE_DEVICES",
     .quantity = DeviceQuantity::kWhole},
    {.name = "furiosa",
     .resource = "FURIOSA",
     .variable = "FURIOSA_DEVICES",
     .noset_ending = "FURIOSA_DEVICES",
     .quantity = DeviceQuantity::kWhole,
     .id_prefix = "npu:",
     .since = 61},
    {.name = "tenstorrent",
     .resource = "TTNPU",
     .variable = "TT_VISIBLE_DEVICES",
     .noset_ending = "TENSTORRENT_VISIBLE_DEVICES",
     .quantity = DeviceQuantity::kWhole,
     .knows_no_dev_files = true,
     .since = 61},
    {.name = "mobilint",
     .resource = "MBLT",
     .variable = "QBRUNTIME_VISIBLE_DEVICES",
     .noset_ending = "MBLT_RT_VISIBLE_DEVICES",
     .quantity = DeviceQuantity::kWhole,
     .since = 61},
    {.name = "cambricon",
     .resource = "MLU",
     .variable = "CN_VISIBLE_DEVICES",
     .noset_ending = "CN_VISIBLE_DEVICES",
     .knows_no_dev_files = true,
     .since = 61},
};

}  // namespace

std::vector<const Vendor*> Vendors(const Release& release) {
  std::vector<const Vendor*> vendors;
  for (const Vendor& vendor : kVendors) {
    if (release.minor >= vendor.since && release.minor < vendor.before) vendors.push_back(&vendor);
  }
  return vendors;
}

const Vendor* DefaultVendor() { return kVendors; }

const Vendor* DefaultVendorOf(const std::string& resource) {
  for (const Vendor& vendor : kVendors) {
    if (resource == vendor.resource) return &vendor;
  }
  return nullptr;
}

const Vendor* ManagerOf(const Vendor* vendor, const std::string& resource) {
  return resource == vendor->resource ? vendor : DefaultVendorOf(resource);
}

std::vector<const Vendor*> ManagersOn(const Vendor& vendor, const Release& release) {
  std::vector<const Vendor*> managers = {&vendor};
  for (const Vendor& other : kVendors) {
    const std::string resource = other.resource;
    if (release.minor >= other.since && resource != vendor.resource && DefaultVendorOf(resource) == &other)
      managers.push_back(&other);
  }
  return managers;
}

std::vector<std::string> DeviceVariables() {
  std::set<std::string> names = {kOverrideOnZeroVariable, kChipBoundsVariable, kHostBoundsVariable};
  for (const Vendor& vendor : kVendors) {
    names.insert({vendor.variable, vendor.noset()});
    if (vendor.outlawed != nullptr) names.insert(vendor.outlawed);
  }
  return {names.begin(), names.end()};
}

}  // namespace pgsim::sim
