#include "sim/input/clusters/launcher_node.h"

#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/gpu_model.h"
#include "sim/input/clusters/ray_start.h"
#include "sim/scenario/open_names.h"

namespace pgsim::sim {
namespace {

std::string MachineName(const LauncherNode& node) {
  if (node.provider == "azure") return TextOf(Descend(node.node_config, {"azure_arm_parameters", "vmSize"}));
  if (node.provider != "gcp") return TextOf(Child(node.node_config, "InstanceType"));
  // It may be a path, such as zones/us-west1-a/machineTypes/n1-standard-2.
  const std::string path = TextOf(Child(node.node_config, "machineType"));
  return path.substr(path.rfind('/') + 1);
}

// Only on AWS does the launcher fill in a type's resources from its machine.
void OfferAwsMachine(const InstanceType& machine, GroupBuilder& builder) {
  builder.Offer("CPU", machine.cpus);
  if (!builder.is_head()) builder.Offer("memory", std::floor(machine.ram_bytes * 0.7));
  if (machine.gpus == 0) return;
  builder.Offer("GPU", machine.gpus);
  if (!machine.accelerator.empty()) builder.Offer("accelerator_type:" + machine.accelerator, 1);
}

// The launcher has the counts of these families built in, and does not ask EC2 for any.
void OfferNeuronCores(const std::string& name, const InstanceType* machine, GroupBuilder& builder) {
  const bool is_known = absl::StartsWithIgnoreCase(name, "trn1") || absl::StartsWithIgnoreCase(name, "inf2");
  if (!is_known || machine == nullptr || machine->neuron_cores == 0) return;
  builder.Offer("neuron_cores", machine->neuron_cores);
  builder.Offer(absl::StrCat(kModelResourcePrefix, kNeuronModel), 1);
}

// EC2 tells the launcher of every machine, so it knows what an override says of one that the table lacks.
void OfferOverridesAsEc2Facts(GroupBuilder& builder) {
  for (const auto& [resource, amount] : builder.overrides().resources) {
    if (resource == "CPU" || resource == "GPU" || resource.starts_with(kModelResourcePrefix) ||
        (resource == "memory" && !builder.is_head())) {
      builder.Offer(resource, amount);
    }
  }
}

// A type such as `v4-16` counts cores or chips, of which a host has at most 8.
bool IsOneTpuHost(const std::string& type) {
  constexpr int kMostOnAHost = 8;
  int size = 0;
  return absl::SimpleAtoi(type.substr(type.rfind('-') + 1), &size) && size <= kMostOnAHost;
}

// GCP's launcher tells the autoscaler of a resource that only the first host of a TPU slice has.
void BelieveTpuHead(const LauncherNode& node, GroupBuilder& builder) {
  const MaybeInput type = Child(node.node_config, "acceleratorType");
  const MaybeInput tpu = type ? type : Child(node.node_config, "acceleratorConfig");
  if (!tpu) return;
  std::optional<Quantities>& believed = builder.group().autoscaler_resources;
  if (type && believed) (*believed)[absl::StrCat("TPU-", type->Text(), "-head")] = 1;
  if (!IsOneTpuHost(TextOf(type))) {
    builder.import().Refuse(tpu->location(), type ? "acceleratorType" : "acceleratorConfig",
                            "this TPU slice may have several hosts, and pgsim reads it as one node");
  }
  builder.LeaveOpen("TPU-*");
  builder.LeaveOpen(absl::StrCat(kOpenLabelPrefix, "ray.io/tpu-*"));
}

// The accelerators other than GPUs that a machine may have, by its family; or nothing.
std::string OtherDeviceOf(const LauncherNode& node, const std::string& name) {
  if (node.provider == "gcp") return Child(node.node_config, "runtimeVersion") ? "TPU" : "";
  if (node.provider != "aws") return "";
  if (name.starts_with("trn") || name.starts_with("inf") || !VariableIn(name).empty()) return "neuron_cores";
  return name.starts_with("dl1.") ? "HPU" : "";
}

std::string GpuModelOfMachine(const LauncherNode& node, const InstanceType* machine) {
  for (const Input& attached : ItemsOf(Child(node.node_config, "guestAccelerators"))) {
    const std::string path = TextOf(Child(attached, "acceleratorType"));
    if (std::string model = GpuModelIn(path.substr(path.rfind('/') + 1)); !model.empty()) return model;
  }
  return machine == nullptr ? "" : machine->accelerator;
}

// The launcher passes a type's resources and labels in these, so which of the two prevails is in doubt.
void RefuseOverrideVariables(const LauncherNode& node, Import& import) {
  for (const std::string name : {"RAY_OVERRIDE_RESOURCES", "RAY_OVERRIDE_LABELS"}) {
    if (const auto found = node.variables.find(name); found != node.variables.end())
      import.Refuse(found->second.location, name,
                    "the launcher sets " + name + " itself; state these in the node type");
  }
}

// Each cloud marks the families that have GPUs by their first letter.
bool FamilyMayHaveGpus(const LauncherNode& node, const std::string& name) {
  if (Child(node.node_config, "runtimeVersion")) return false;  // A TPU.
  if (name.empty() || !absl::ascii_isalpha(name[0]) || !VariableIn(name).empty()) return true;
  const std::string lower = absl::AsciiStrToLower(name);
  if (node.provider == "aws") return lower[0] == 'g' || lower[0] == 'p' || !absl::StrContains(lower, '.');
  if (node.provider == "gcp") return lower[0] == 'g' || lower[0] == 'a' || !absl::StrContains(lower, '-');
  return node.provider != "azure" || lower.starts_with("standard_n") || !lower.starts_with("standard_");
}

void LeaveDetectedOpen(const LauncherNode& node, const std::string& name, const InstanceType* machine,
                       GroupBuilder& builder) {
  Quantities detected = machine == nullptr ? Quantities() : AdvertisedShape(*machine).resources;
  bool may_have_gpus = machine == nullptr ? FamilyMayHaveGpus(node, name) : machine->gpus > 0;
  for (const Input& attached : ItemsOf(Child(node.node_config, "guestAccelerators"))) {
    may_have_gpus = true;
    if (const auto count = AmountIfReadable(Child(attached, "acceleratorCount"))) detected["GPU"] = *count;
  }
  for (const std::string resource : {"CPU", "memory", "GPU"}) {
    if (resource == "GPU" && !may_have_gpus) continue;
    builder.LeaveOpen(resource,
                      detected.contains(resource) ? std::optional(detected[resource]) : std::nullopt);
  }
  if (const std::string device = OtherDeviceOf(node, name); !device.empty())
    builder.LeaveOpen(device, detected.contains(device) ? std::optional(detected[device]) : std::nullopt);
  // On a machine that the file does not name, Ray may detect any kind of device, but only one kind.
  if (!name.empty() || !builder.group().open.contains("GPU")) return;
  for (const char* device : {"neuron_cores", "TPU", "NPU", "HPU", "RBLN"}) builder.LeaveOpen(device);
}

std::string WhyOpenOnLauncher(const LauncherNode& node, const std::string& name, bool is_known,
                              GroupBuilder& builder) {
  if (name.empty()) return "the file does not say what machine this is";
  if (const std::string variable = VariableIn(name); !variable.empty()) {
    return absl::StrCat("nothing has replaced ", variable, " (", builder.Flag("instance_type"), " does)");
  }
  if (!is_known)
    return absl::StrCat("the instance type ", Quoted(name),
                        " is not in the table (--instance-types FILE adds it)");
  if (node.provider == "aws") return "the head advertises what is free when it starts";
  return absl::StrCat("the node detects what the file does not state (", builder.Flag("instance_type", name),
                      " assumes an idle machine)");
}

}  // namespace

absl::Status FinishLauncherNode(const LauncherNode& node, GroupBuilder& builder) {
  const std::string name = builder.overrides().instance_type.value_or(MachineName(node));
  const InstanceType* machine = builder.import().instance_types.Find(name);
  for (const auto& [resource, amount] : EntriesOf(node.resources)) {
    builder.Offer(resource, amount, AmountSyntax::kRay);
    const std::string upper = absl::AsciiStrToUpper(resource);
    if (upper != resource && (upper == "CPU" || upper == "GPU")) {
      builder.import().Refuse(amount.location(), resource,
                              absl::StrCat("to Ray this is a custom resource, and not ", upper));
    }
  }
  builder.OfferLabels(node.labels);
  if (node.provider == "aws") {
    machine != nullptr ? OfferAwsMachine(*machine, builder) : OfferOverridesAsEc2Facts(builder);
    OfferNeuronCores(name, machine, builder);
  }
  builder.ShowToAutoscaler();
  if (node.provider == "gcp") BelieveTpuHead(node, builder);

  if (node.start_commands) {
    for (const std::string& unknown :
         OfferStartFlags(JoinedText(node.start_commands, '\n'), *node.start_commands, builder)) {
      if (!builder.overrides().instance_type) builder.LeaveOpen(unknown, std::nullopt);
    }
  }
  RefuseOverrideVariables(node, builder.import());
  ApplyVariables(node.variables, builder);
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  LeaveDetectedOpen(node, name, machine, builder);
  builder.SettleModel(GpuModelOfMachine(node, machine));
  builder.OfferNodeGroupLabel(node.provider == "local" ? "local.cluster.node" : builder.group().name);
  builder.Finish(WhyOpenOnLauncher(node, name, machine != nullptr, builder));
  return absl::OkStatus();
}

}  // namespace pgsim::sim
