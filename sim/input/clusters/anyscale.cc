#include "sim/input/clusters/anyscale.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/group_builder.h"
#include "sim/input/clusters/keys.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

// From the models of Anyscale's SDK 0.26, for both schemas.
KnownKeys ComputeKeys() {
  return {.shaping = {"head_node", "worker_nodes", "head_node_type", "worker_node_types", "max_workers",
                      "min_resources", "max_resources", "auto_select_worker_config", "flags"},
          .harmless = {"cloud", "cloud_id", "cloud_resource", "cloud_deployment", "region", "zones",
                       "allowed_azs", "enable_cross_zone_scaling", "advanced_instance_config",
                       "advanced_configurations_json", "aws", "gcp", "azure",
                       "aws_advanced_configurations_json", "gcp_advanced_configurations_json",
                       "maximum_uptime_minutes", "idle_termination_minutes", "name"},
          .misplaced = {"instance_type", "resources", "min_nodes", "max_nodes", "min_workers"},
          .is_closed = true};
}

KnownKeys ComputeNodeKeys(bool is_head, bool is_old) {
  KnownKeys keys{.shaping = {"instance_type", "resources", "required_resources", "physical_resources",
                             "labels", "required_labels", "flags"},
                 .harmless = {"name", "market_type", "use_spot", "fallback_to_ondemand", "cloud_deployment",
                              "advanced_instance_config", "advanced_configurations_json",
                              "aws_advanced_configurations_json", "gcp_advanced_configurations_json"},
                 .is_closed = true};
  for (const char* key : {"min_nodes", "max_nodes"})
    (is_head || is_old ? keys.misplaced : keys.shaping).emplace_back(key);
  for (const char* key : {"min_workers", "max_workers"})
    (is_head || !is_old ? keys.misplaced : keys.shaping).emplace_back(key);
  return keys;
}

// Anyscale documents few of its flags, and some change which nodes start.
void RefuseComputeFlags(const MaybeInput& flags, Import& import) {
  const std::vector<std::string> harmless = {
      "allow-cross-zone-autoscaling", "cloud_deployment",           "min_resources", "max_resources",
      "workload_starting_timeout",    "workload_recovering_timeout"};
  for (const auto& [flag, value] : EntriesOf(flags)) {
    if (std::ranges::count(harmless, flag) == 0)
      import.Refuse(value.location(), flag, "this flag may change which nodes run, and is not modelled");
  }
}

// On GCP a name may go on with its GPUs, as `n1-standard-8-nvidia-t4-16gb-1` does.
std::optional<InstanceType> ComputeMachine(const std::string& name, const InstanceTypes& types) {
  const size_t gpus = name.find("-nvidia-");
  const InstanceType* known = types.Find(name.substr(0, gpus));
  if (known == nullptr) return std::nullopt;
  InstanceType machine = *known;
  if (gpus == name.npos) return machine;
  machine.accelerator = GpuModelIn(name.substr(gpus));
  int count = 0;
  if (!absl::SimpleAtoi(name.substr(name.rfind('-') + 1), &count) || count < 1) return std::nullopt;
  machine.gpus = count;
  return machine;
}

void OfferLogicalResources(const MaybeInput& resources, bool is_old, GroupBuilder& builder) {
  if (!is_old) {
    for (const auto& [name, amount] : EntriesOf(resources)) {
      const std::string upper = absl::AsciiStrToUpper(name);
      if (upper != name && (upper == "CPU" || upper == "GPU"))
        builder.import().Refuse(amount.location(), name,
                                "to Ray this is a custom resource, and not " + upper);
      builder.Offer(name, amount, AmountSyntax::kRay);
    }
    return;
  }
  CheckKeys(resources,
            {.shaping = {"cpu", "gpu", "memory", "custom_resources"},
             .harmless = {"object_store_memory"},
             .is_closed = true},
            builder.import());
  for (const auto& [key, resource] : {std::pair{"cpu", "CPU"}, {"gpu", "GPU"}, {"memory", "memory"}})
    builder.Offer(resource, Child(resources, key), AmountSyntax::kRay);
  for (const auto& [name, amount] : EntriesOf(Child(resources, "custom_resources")))
    builder.Offer(name, amount, AmountSyntax::kRay);
}

// The least that a machine must have. A pod gets just that, but a VM may be larger. Returns the GPU model.
std::string OfferRequiredResources(const Input& node, const Input& required, GroupBuilder& builder) {
  CheckKeys(required,
            {.shaping = {"CPU", "cpu", "GPU", "gpu", "TPU", "tpu", "memory", "accelerator", "tpu_hosts"},
             .harmless = {"cpu_architecture"},
             .is_closed = true},
            builder.import());
  for (const std::string resource : {"CPU", "GPU"}) {
    const MaybeInput upper = Child(required, resource);
    builder.Offer(resource, upper ? upper : Child(required, absl::AsciiStrToLower(resource)),
                  AmountSyntax::kKubernetes);
  }
  builder.LeaveOpen("CPU");
  const std::optional<double> memory = AmountIfReadable(Child(required, "memory"));
  builder.LeaveOpen("memory", memory ? std::optional(AdvertisedMemory(*memory)) : std::nullopt);
  for (const char* key : {"TPU", "tpu", "tpu_hosts"}) {
    const MaybeInput tpus = Child(required, key);
    if (AmountIfReadable(tpus).value_or(0) == 0) continue;
    builder.LeaveOpen("TPU");
    builder.import().Refuse(LocationOf(tpus), key,
                            "a TPU slice may have several hosts, and pgsim reads it as one node");
  }
  const MaybeInput model = Child(required, "accelerator");
  return GpuModelIn(TextOf(model ? model : Descend(node, {"required_labels", kGpuModelLabel})));
}

absl::Status OfferComputeMachine(const MaybeInput& node, GroupBuilder& builder) {
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  const std::string name = builder.overrides().instance_type.value_or(TextOf(Child(node, "instance_type")));
  const std::optional<InstanceType> machine = ComputeMachine(name, builder.import().instance_types);
  MaybeInput required = Child(node, "required_resources");
  if (!required) required = Child(node, "physical_resources");
  std::string model = machine ? machine->accelerator : GpuModelIn(name);
  std::string why_open = "Anyscale chooses the machine";
  if (machine) {
    builder.OfferMachine(*machine);
  } else if (node && required) {
    model = OfferRequiredResources(*node, *required, builder);
  } else {
    for (const char* resource : {"CPU", "memory", "GPU"}) builder.LeaveOpen(resource);
    if (name.starts_with("trn") || name.starts_with("inf")) builder.LeaveOpen("neuron_cores");
    if (!name.empty())
      why_open = absl::StrCat("the instance type ", Quoted(name),
                              " is not in the table (--instance-types FILE adds it)");
  }
  builder.SettleModel(model);
  for (const char* label : {"market-type", "availability-*", "node-group"}) {
    const std::string key = absl::StrCat("ray.io/", label);
    if (!builder.group().labels.contains(key)) builder.LeaveOpen(kOpenLabelPrefix + key);
  }
  builder.LeaveOpen("anyscale/*");
  builder.Finish(why_open);
  return absl::OkStatus();
}

absl::Status BuildComputeGroup(const MaybeInput& node, bool is_old, GroupBuilder& builder) {
  constexpr int kDefaultMaxNodes = 10;
  CheckKeys(node, ComputeNodeKeys(builder.is_head(), is_old), builder.import());
  RefuseComputeFlags(Child(node, "flags"), builder.import());
  PGSIM_RETURN_IF_ERROR(builder.is_head()
                            ? builder.SetSize(1, 1, 1)
                            : builder.SetSize({.min = Child(node, is_old ? "min_workers" : "min_nodes"),
                                               .max = Child(node, is_old ? "max_workers" : "max_nodes"),
                                               .default_max = kDefaultMaxNodes}));
  builder.group().idle_timeout_seconds = builder.overrides().idle_timeout;
  OfferLogicalResources(Child(node, "resources"), is_old, builder);
  builder.OfferLabels(Child(node, "labels"));
  builder.OfferLabels(Child(node, "required_labels"));
  return OfferComputeMachine(node, builder);
}

// A limit on the whole cluster is no matter if the groups' own limits keep to it.
void RefuseBindingTotals(const MaybeInput& limits, const std::string& key, Import& import) {
  const bool is_most = key == "max_resources";
  for (const auto& [resource, limit] : EntriesOf(limits)) {
    double total = 0;
    bool is_open = false;
    for (const NodeGroup& group : import.cluster.groups) {
      total += QuantityIn(group.resources, resource) * (is_most ? group.max_count : group.min_count);
      is_open |= group.open.contains(resource);
    }
    if (is_most ? is_open || total > limit.Quantity() : total < limit.Quantity()) {
      import.Refuse(limit.location(), key,
                    absl::StrCat("this limit on the whole cluster is not modelled; state it in each group's ",
                                 is_most ? "maximum" : "minimum"));
    }
  }
}

}  // namespace

bool IsAnyscaleCompute(const Value& value) {
  // A file for `ray up` has some of the same keys.
  if (value.Find("provider") != nullptr || value.Find("available_node_types") != nullptr) return false;
  const auto is_node = [](const Value* node) {
    return node != nullptr &&
           (node->Find("instance_type") != nullptr || node->Find("required_resources") != nullptr);
  };
  const auto is_list = [&](const char* key) {
    return value.Find(key) != nullptr && value.Find(key)->kind == Value::Kind::kList;
  };
  return is_node(value.Find("head_node")) || is_node(value.Find("head_node_type")) ||
         is_list("worker_node_types") || value.Find("auto_select_worker_config") != nullptr ||
         (is_list("worker_nodes") && std::ranges::any_of(value.Find("worker_nodes")->items,
                                                         [&](const Value& node) { return is_node(&node); }));
}

absl::Status ReadAnyscaleCompute(const Input& config, Import& import) {
  CheckKeys(config, ComputeKeys(), import);
  const bool is_old = Child(config, "head_node_type") || Child(config, "worker_node_types");
  if (is_old && (Child(config, "head_node") || Child(config, "worker_nodes")))
    return config.location().Error("this mixes the keys of Anyscale's two schemas");
  const MaybeInput head = Child(config, is_old ? "head_node_type" : "head_node");
  const std::vector<Input> workers = ItemsOf(Child(config, is_old ? "worker_node_types" : "worker_nodes"));
  const MaybeInput selects = Child(config, "auto_select_worker_config");
  if (IsTrue(selects))
    import.Refuse(LocationOf(selects), "auto_select_worker_config",
                  "Anyscale adds workers of types that the file does not name");
  std::vector<std::pair<std::string, SourceLocation>> groups = {{"head", head.value_or(config).location()}};
  for (const Input& worker : workers) {
    std::string name = TextOf(Child(worker, "name"));
    if (name.empty()) name = TextOf(Child(worker, "instance_type"));
    groups.emplace_back(name.empty() || name == "custom" ? absl::StrCat("worker", groups.size()) : name,
                        worker.location());
  }
  PGSIM_ASSIGN_OR_RETURN(const std::vector<std::string> names, import.DeclareGroups(groups));
  for (size_t index = 0; index < names.size(); ++index) {
    GroupBuilder builder(import, names[index], groups[index].second);
    if (index == 0 && !is_old && !Child(head, "resources") && (!workers.empty() || IsTrue(selects))) {
      builder.Offer("CPU", 0);
      builder.Offer("GPU", 0);
      import.Note(groups[0].second,
                  "beside workers, Anyscale gives the head no CPUs or GPUs unless its `resources` do");
    }
    PGSIM_RETURN_IF_ERROR(BuildComputeGroup(index == 0 ? head : workers[index - 1], is_old, builder));
    import.cluster.autoscaling |=
        import.cluster.groups.back().max_count > import.cluster.groups.back().min_count;
  }
  if (const MaybeInput most = Child(config, "max_workers"); most && !import.overrides.max_workers())
    import.cluster.max_workers = ReadCount(*most, SetFlag("", "max_workers", "..."));
  RefuseComputeFlags(Child(config, "flags"), import);
  for (const char* key : {"min_resources", "max_resources"}) {
    RefuseBindingTotals(Child(config, key), key, import);
    RefuseBindingTotals(Descend(config, {"flags", key}), key, import);
  }
  if (import.cluster.autoscaling)
    import.Note(config.location(), "Anyscale has an autoscaler of its own; pgsim plays Ray's in its place");
  return absl::OkStatus();
}

}  // namespace pgsim::sim
