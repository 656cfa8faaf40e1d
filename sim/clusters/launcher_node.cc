#include "sim/clusters/launcher_node.h"

#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/clusters/ray_start.h"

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

// GCP's launcher tells the autoscaler of a resource that only the first host of a TPU slice has.
void BelieveTpuHead(const LauncherNode& node, GroupBuilder& builder) {
  const MaybeInput type = Child(node.node_config, "acceleratorType");
  const MaybeInput tpu = type ? type : Child(node.node_config, "acceleratorConfig");
  if (!tpu) return;
  if (type) (*builder.group().autoscaler_resources)[absl::StrCat("TPU-", type->Text(), "-head")] = 1;
  builder.import().Note(tpu->place(), "a TPU slice is read as one node, although it may have several hosts");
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
      builder.import().Note(amount.place(),
                            absl::StrCat("to Ray this is a custom resource, and not ", upper));
    }
  }
  builder.OfferLabels(node.labels);
  NodeGroup& group = builder.group();
  const bool is_filled_in = node.provider == "aws" && machine != nullptr;
  if (is_filled_in) OfferAwsMachine(*machine, builder);
  group.autoscaler_resources = group.resources;
  group.autoscaler_labels = group.labels;
  if (node.provider == "gcp") BelieveTpuHead(node, builder);

  if (is_filled_in && builder.Has("GPU") && group.resources["GPU"] > 0)
    group.labels.merge(AdvertisedShape(*machine).labels);
  if (node.start_commands) {
    for (const std::string& unknown :
         OfferStartFlags(JoinedText(node.start_commands, '\n'), *node.start_commands, builder)) {
      if (!builder.overrides().instance_type) builder.LeaveOpen(unknown, std::nullopt);
    }
  }
  PGSIM_RETURN_IF_ERROR(builder.OfferChosenInstanceType());
  LeaveDetectedOpen(node, name, machine, builder);
  builder.Finish(WhyOpenOnLauncher(node, name, machine != nullptr, builder));
  return absl::OkStatus();
}

}  // namespace pgsim::sim
