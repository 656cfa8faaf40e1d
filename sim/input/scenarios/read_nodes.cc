#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

Quantities ReadTotals(const Input& input) {
  Quantities totals = input.Quantities();
  for (const auto& [name, field] : input.Entries()) {
    const double total = field.is_null() ? 0 : totals[name];
    if (total < 0) field.Fail("a node cannot have a negative amount");
    if (IsDeviceResource(name) && (total != std::floor(total) || total > kMaxDevicesPerNode)) {
      field.FailType(absl::StrCat("a whole number of devices, at most ", kMaxDevicesPerNode));
    }
  }
  return totals;
}

Labels ReadLabels(const Input& input) {
  for (const auto& [key, field] : input.Entries()) {
    if (const auto fault = LabelFault(key, field.value().text)) field.Fail(*fault);
  }
  return input.Texts();
}

std::string HowToState(const std::string& open) {
  if (open == kOpenModel) return R"("accelerator_type:MODEL": 1 in "resources")";
  return open.starts_with(kOpenLabelPrefix) ? R"(a value in "labels")" : R"(an amount in "resources")";
}

// Once the entry names a model, Ray's label follows, and every other model is absent.
void CloseStatedModel(NodeSpec& node) {
  for (const auto& [resource, amount] : node.resources) {
    if (amount == 0 || !resource.starts_with(kModelResourcePrefix)) continue;
    if (!node.autoscaler_labels) node.autoscaler_labels = node.labels;
    node.labels.try_emplace(kGpuModelLabel, resource.substr(resource.find(':') + 1));
    node.open.erase(kOpenModel);
    return;
  }
}

// By the name of the node that holds them.
std::map<std::string, double> MemoryOfPlacedBundles(const Scenario& scenario) {
  std::map<std::string, double> held;
  ForEachStep(scenario.steps, [&](const Step& step) {
    const auto* group = std::get_if<GroupStep>(&step.action);
    if (group == nullptr) return;
    size_t index = 0;
    for (const BundleSpec& bundle : group->bundles) {
      for (int copy = 0; copy < bundle.count && index < group->bundle_nodes.size(); ++copy) {
        if (const std::optional<Ref>& node = group->bundle_nodes[index++])
          held[node->text] += QuantityIn(bundle.resources, "memory");
      }
    }
  });
  return held;
}

}  // namespace

NodeSpec ReadNode(const Fields& fields, const ReadOptions& options) {
  const InstanceTypes& instance_types = options.import.instance_types;
  NodeSpec node{.name = fields.Name(), .ip = fields.TextIfSet("ip"), .location = fields.input().location()};
  const std::optional<Input> type = fields["instance_type"];
  if (!type || fields["resources"]) node.resources = ReadTotals(fields.Get("resources"));
  if (const auto labels = fields["labels"]) node.labels = ReadLabels(*labels);
  if (type) {
    absl::StatusOr<NodeShape> shape = instance_types.ShapeOf(type->Text());
    if (shape.ok()) {
      if (!node.resources.contains("memory"))
        node.most_memory = AdvertisedMemory(instance_types.Find(type->Text())->ram_bytes);
      node.resources.merge(shape->resources);
      node.labels.merge(shape->labels);
    } else {
      type->Fail(MessageOf(shape.status()));
    }
  }
  if (const auto count = fields["count"]) node.count = count->Integer(0, kMaxNodes);
  ReadNodeDevices(fields, options.ray ? *NearestRelease(*options.ray) : *kNewestRelease, node);
  return node;
}

NodeSpec ReadNodeGroup(const Fields& fields, const ReadOptions& options) {
  NodeSpec node = ReadNode(fields, options);
  if (fields.Get("live").Flag() && node.count == 1 && !fields["max_count"]) node.count.reset();
  if (const auto least = fields["min_count"]) node.min_count = least->Integer(0, kMaxNodes);
  if (const auto most = fields["max_count"])
    node.max_count = most->Integer(std::max(node.min_count.value_or(0), node.count.value_or(0)), kMaxNodes);
  for (const char* key : {"min_count", "boot_time", "idle_timeout", "nodes_per_replica",
                          "autoscaler_resources", "autoscaler_labels"}) {
    if (const auto field = fields[key]; field && !node.max_count) field->Fail("this needs a max_count");
  }
  if (node.max_count && !node.count) node.count = node.min_count.value_or(0);
  if (const auto time = fields["boot_time"]) node.boot_time = time->Seconds();
  if (const auto time = fields["idle_timeout"]) node.idle_timeout = time->Seconds();
  node.nodes_per_replica = fields.Get("nodes_per_replica").Integer(1, kMaxDevicesPerNode);
  if (const auto believed = fields["autoscaler_resources"]) node.autoscaler_resources = ReadTotals(*believed);
  if (const auto believed = fields["autoscaler_labels"]) node.autoscaler_labels = ReadLabels(*believed);
  node.autoscaler_position = fields.Get("autoscaler_position").Integer(0, kMaxNodes);
  node.price = fields.QuantityIfSet("price");
  if (node.price.value_or(0) < 0) fields.Get("price").Fail("a price cannot be negative");
  if (const auto open = fields["open"]) {
    for (const Input& resource : open->Items()) {
      if (!node.resources.contains(resource.Text())) node.open[resource.Text()] = HowToState(resource.Text());
    }
  }
  if (const auto ips = fields["ips"]) {
    if (!node.ip.empty()) ips->Fail(R"(give "ip" or "ips", not both)");
    for (const Input& ip : ips->Items()) node.ips.push_back(ip.is_null() ? "" : ip.Text());
  }
  if (node.open.contains(kOpenModel)) CloseStatedModel(node);
  return node;
}

void RaiseMemoryToPlacedBundles(Scenario& scenario) {
  const std::map<std::string, double> held = MemoryOfPlacedBundles(scenario);
  for (NodeSpec& node : scenario.nodes) {
    if (!node.most_memory) continue;
    double& memory = node.resources["memory"];
    for (auto entry = held.lower_bound(node.name); entry != held.end() && entry->first.starts_with(node.name);
         ++entry) {
      const std::string suffix = entry->first.substr(node.name.size());
      const bool is_copy =
          node.count && suffix.starts_with('-') && suffix.find_first_not_of("0123456789", 1) == suffix.npos;
      if (suffix.empty() || is_copy)
        memory = std::max(memory, std::min(std::ceil(entry->second), node.most_memory.value_or(0)));
    }
  }
}

}  // namespace pgsim::sim
