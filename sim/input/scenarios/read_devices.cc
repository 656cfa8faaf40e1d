// A node's vendor and environment.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/input/scenarios/read_step.h"

namespace pgsim::sim {
namespace {

bool HasDevicesOf(const NodeSpec& node, const Vendor& vendor) {
  return QuantityIn(node.resources, vendor.resource) > 0;
}

const Vendor* VendorByResources(const NodeSpec& node, const Release& release) {
  for (const Vendor* vendor : Vendors(release)) {
    if (HasDevicesOf(node, *vendor)) return vendor;
  }
  return nullptr;
}

const Vendor* ReadVendor(const Input& input, const NodeSpec& node, const Release& release) {
  const std::vector<const Vendor*> vendors = Vendors(release);
  const auto found = std::ranges::find(vendors, absl::AsciiStrToLower(input.Text()), &Vendor::name);
  if (found == vendors.end())
    return input.Fail(absl::StrCat("Ray ", release.name, " does not know this vendor")), node.vendor;
  const Vendor* vendor = *found;
  if (const Vendor* other = VendorByResources(node, release);
      other != nullptr && !HasDevicesOf(node, *vendor))
    input.Fail(
        absl::StrCat("this vendor's resource is ", vendor->resource, ", but the node has ", other->resource));
  return vendor;
}

// By its resources, or else by a list that only one vendor reads.
const Vendor* ImpliedVendor(const Fields& fields, const NodeSpec& node, const Release& release) {
  const Vendor* implied = VendorByResources(node, release);
  const std::optional<Input> env = fields["env"];
  for (const Vendor* known : Vendors(release)) {
    const Vendor& vendor = *known;
    const bool is_listed =
        env && (env->Find(vendor.variable) || (vendor.former != nullptr && env->Find(vendor.former)));
    if (!is_listed || std::string_view(vendor.variable) == kCudaVariable) continue;
    if (DefaultVendorOf(vendor.resource) != &vendor)
      env->Fail(absl::StrCat("Ray reads ", vendor.variable, " only on a node with \"vendor\": \"",
                             vendor.name, "\"; say which vendor this is"));
    if (implied == nullptr) implied = &vendor;
  }
  return implied == nullptr ? node.vendor : implied;
}

// A total that the entry does not state is detected, and so follows the list.
void FitTotalToList(const Input& env, const Vendor& manager, bool is_stated, NodeSpec& node) {
  const std::optional<DeviceIds> ids = ListedIds(manager, node.environment);
  if (!ids) return;
  const auto listed = static_cast<double>(ids->size());
  if (listed > kMaxDevicesPerNode)
    return env.Fail(absl::StrCat("more than the limit of ", kMaxDevicesPerNode, " devices on a node"));
  const auto total = node.resources.find(manager.resource);
  if (total == node.resources.end()) {
    if (&manager == node.vendor && listed > 0) node.resources[manager.resource] = listed;
  } else if (!is_stated) {
    total->second = std::min(total->second, listed);
  } else if (total->second > listed) {
    std::string variable = VariableIn(manager, node.environment);
    if (!node.environment.contains(variable)) variable = manager.former;
    env.Fail(absl::StrCat("Ray would not start: the node has ", manager.resource, " ", total->second,
                          ", but ", variable, "=", Quoted(node.environment.at(variable)), " lists ",
                          CountOf(std::ssize(*ids), "id"), "; only commas part ids"));
  }
}

void ReadNodeEnvironment(const Fields& fields, const Input& env, const Release& release, NodeSpec& node) {
  for (auto& [variable, value] : ReadVariables(Fields(env, fields.TableOf("variables")))) {
    if (value) node.environment[variable] = *std::move(value);
  }
  const std::optional<Input> stated = fields["resources"];
  for (const Vendor* manager : ManagersOn(*node.vendor, release)) {
    if (const std::string fault = EnvironmentFault(*manager, node.environment); !fault.empty())
      env.Fail("Ray would not start: " + fault);
    FitTotalToList(env, *manager, stated && stated->Find(manager->resource), node);
  }
}

}  // namespace

std::map<std::string, std::optional<std::string>> ReadVariables(const Fields& known) {
  std::map<std::string, std::optional<std::string>> variables;
  for (const auto& [variable, value] : known.input().Entries())
    variables[variable] = value.is_null() ? std::nullopt : std::optional(value.Text());
  return variables;
}

void ReadNodeDevices(const Fields& fields, const Release& release, NodeSpec& node) {
  const std::optional<Input> vendor = fields["vendor"];
  node.vendor = vendor ? ReadVendor(*vendor, node, release) : ImpliedVendor(fields, node, release);
  if (const auto env = fields["env"]) ReadNodeEnvironment(fields, *env, release, node);
  if (const auto host = fields["host"]) node.host = ReadRef(*host);
  const std::optional<Input> job = fields["host_job"];
  if (!job) return;
  node.host_job = ReadRef(*job);
  if (node.host) job->Fail("the job says which host this is; drop \"host\"");
  if (std::string_view(node.vendor->resource) != "GPU")
    job->Fail("a host job is granted GPUs, and this node's devices are none");
  if (ListedIds(*node.vendor, node.environment))
    job->Fail("the job's grant is the node's list, so \"env\" cannot have one too");
  // Detected, like any total that is not stated.
  if (const auto stated = fields["resources"]; !stated || !stated->Find("GPU")) node.resources.erase("GPU");
}

}  // namespace pgsim::sim
