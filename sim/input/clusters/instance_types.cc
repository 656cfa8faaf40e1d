#include "sim/input/clusters/instance_types.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/clusters/instance_csv.h"
#include "sim/ray/cluster/labels.h"

namespace pgsim::sim {
namespace {

struct BuiltInType {
  const char* name;
  double cpus;
  double ram_gib;
  double gpus;
  const char* accelerator;
  double neuron_cores = 0;
};

// docs/clusters.md credits the sources. Trainium2 has the 4 logical cores to a chip that Neuron defaults to.
constexpr BuiltInType kBuiltInTypes[] = {
    {"g4dn.xlarge", 4, 16, 1, "T4"},
    {"g4dn.2xlarge", 8, 32, 1, "T4"},
    {"g4dn.4xlarge", 16, 64, 1, "T4"},
    {"g4dn.8xlarge", 32, 128, 1, "T4"},
    {"g4dn.12xlarge", 48, 192, 4, "T4"},
    {"g4dn.16xlarge", 64, 256, 1, "T4"},
    {"g4dn.metal", 96, 384, 8, "T4"},
    {"g5.xlarge", 4, 16, 1, "A10G"},
    {"g5.2xlarge", 8, 32, 1, "A10G"},
    {"g5.4xlarge", 16, 64, 1, "A10G"},
    {"g5.8xlarge", 32, 128, 1, "A10G"},
    {"g5.12xlarge", 48, 192, 4, "A10G"},
    {"g5.16xlarge", 64, 256, 1, "A10G"},
    {"g5.24xlarge", 96, 384, 4, "A10G"},
    {"g5.48xlarge", 192, 768, 8, "A10G"},
    {"g6.xlarge", 4, 16, 1, "L4"},
    {"g6.2xlarge", 8, 32, 1, "L4"},
    {"g6.4xlarge", 16, 64, 1, "L4"},
    {"g6.8xlarge", 32, 128, 1, "L4"},
    {"g6.12xlarge", 48, 192, 4, "L4"},
    {"g6.16xlarge", 64, 256, 1, "L4"},
    {"g6.24xlarge", 96, 384, 4, "L4"},
    {"g6.48xlarge", 192, 768, 8, "L4"},
    {"g6e.xlarge", 4, 32, 1, "L40S"},
    {"g6e.2xlarge", 8, 64, 1, "L40S"},
    {"g6e.4xlarge", 16, 128, 1, "L40S"},
    {"g6e.8xlarge", 32, 256, 1, "L40S"},
    {"g6e.12xlarge", 48, 384, 4, "L40S"},
    {"g6e.16xlarge", 64, 512, 1, "L40S"},
    {"g6e.24xlarge", 96, 768, 4, "L40S"},
    {"g6e.48xlarge", 192, 1536, 8, "L40S"},
    {"i4i.4xlarge", 16, 128, 0, ""},
    {"i4i.8xlarge", 32, 256, 0, ""},
    {"m5.large", 2, 8, 0, ""},
    {"m5.xlarge", 4, 16, 0, ""},
    {"m5.2xlarge", 8, 32, 0, ""},
    {"m5.4xlarge", 16, 64, 0, ""},
    {"m5.8xlarge", 32, 128, 0, ""},
    {"m5.12xlarge", 48, 192, 0, ""},
    {"m5.16xlarge", 64, 256, 0, ""},
    {"m5.24xlarge", 96, 384, 0, ""},
    {"m5.metal", 96, 384, 0, ""},
    {"p3.2xlarge", 8, 61, 1, "V100"},
    {"p3.8xlarge", 32, 244, 4, "V100"},
    {"p3.16xlarge", 64, 488, 8, "V100"},
    {"p3dn.24xlarge", 96, 768, 8, "V100"},
    {"p4d.24xlarge", 96, 1152, 8, "A100"},
    {"p4de.24xlarge", 96, 1152, 8, "A100"},
    {"p5.4xlarge", 16, 256, 1, "H100"},
    {"p5.48xlarge", 192, 2048, 8, "H100"},
    {"p5e.48xlarge", 192, 2048, 8, "H200"},
    {"p5en.48xlarge", 192, 2048, 8, "H200"},
    {"p6-b200.48xlarge", 192, 2048, 8, "B200"},
    {"p6-b300.48xlarge", 192, 4096, 8, "B300"},
    {"inf2.xlarge", 4, 16, 0, "", 2},
    {"inf2.8xlarge", 32, 128, 0, "", 2},
    {"inf2.24xlarge", 96, 384, 0, "", 12},
    {"inf2.48xlarge", 192, 768, 0, "", 24},
    {"trn1.2xlarge", 8, 32, 0, "", 2},
    {"trn1.32xlarge", 128, 512, 0, "", 32},
    {"trn1n.32xlarge", 128, 512, 0, "", 32},
    {"trn2.3xlarge", 12, 128, 0, "", 4},
    {"trn2.48xlarge", 192, 2048, 0, "", 64},
    {"n1-standard-2", 2, 7.5, 0, ""},
    {"n1-standard-4", 4, 15, 0, ""},
    {"n1-standard-8", 8, 30, 0, ""},
    {"n1-standard-16", 16, 60, 0, ""},
    {"n1-standard-32", 32, 120, 0, ""},
    {"n2-standard-8", 8, 32, 0, ""},
    {"n2-standard-16", 16, 64, 0, ""},
    {"n2-standard-32", 32, 128, 0, ""},
    {"g2-standard-4", 4, 16, 1, "L4"},
    {"g2-standard-8", 8, 32, 1, "L4"},
    {"g2-standard-12", 12, 48, 1, "L4"},
    {"g2-standard-16", 16, 64, 1, "L4"},
    {"g2-standard-24", 24, 96, 2, "L4"},
    {"g2-standard-32", 32, 128, 1, "L4"},
    {"g2-standard-48", 48, 192, 4, "L4"},
    {"g2-standard-96", 96, 384, 8, "L4"},
    {"a2-highgpu-1g", 12, 85, 1, "A100"},
    {"a2-highgpu-8g", 96, 680, 8, "A100"},
    {"a2-ultragpu-8g", 96, 1360, 8, "A100"},
    {"a3-highgpu-8g", 208, 1872, 8, "H100"},
    {"a3-megagpu-8g", 208, 1872, 8, "H100"},
    {"a3-ultragpu-8g", 224, 2952, 8, "H200"},
    {"a4-highgpu-8g", 224, 3968, 8, "B200"},
    {"a4x-highgpu-4g", 140, 884, 4, "GB200"},
    {"a4x-maxgpu-4g-metal", 144, 960, 4, "GB300"},
    {"Standard_D2s_v3", 2, 8, 0, ""},
    {"Standard_D4s_v3", 4, 16, 0, ""},
    {"Standard_NC6s_v3", 6, 112, 1, "V100"},
    {"Standard_NC4as_T4_v3", 4, 28, 1, "T4"},
    {"Standard_NC16as_T4_v3", 16, 110, 1, "T4"},
    {"Standard_NC64as_T4_v3", 64, 440, 4, "T4"},
    {"Standard_NC24ads_A100_v4", 24, 220, 1, "A100"},
    {"Standard_NC96ads_A100_v4", 96, 880, 4, "A100"},
    {"Standard_ND96isr_H100_v5", 96, 1900, 8, "H100"},
    {"Standard_ND96isr_H200_v5", 96, 1850, 8, "H200"},
    {"Standard_ND128isr_NDR_GB200_v6", 128, 900, 4, "GB200"},
};

}  // namespace

double AdvertisedMemory(double free_bytes) {
  constexpr double kObjectStoreShare = 0.3;
  constexpr double kLargestObjectStore = 200e9;
  return free_bytes - std::min(std::floor(free_bytes * kObjectStoreShare), kLargestObjectStore);
}

NodeShape AdvertisedShape(const InstanceType& type) {
  // An allowance for the hypervisor, the kernel and the system's own processes. It errs on the low side.
  constexpr double kUsableShare = 0.93;
  constexpr double kSystemBytes = 512.0 * 1024 * 1024;
  const double free = std::floor(std::max(type.ram_bytes * kUsableShare - kSystemBytes, type.ram_bytes / 2));
  NodeShape shape{.resources = {{"CPU", type.cpus}, {"memory", AdvertisedMemory(free)}}};
  if (type.gpus > 0) shape.resources["GPU"] = type.gpus;
  if (type.gpus > 0 && !type.accelerator.empty()) {
    shape.resources["accelerator_type:" + type.accelerator] = 1;
    shape.labels[kGpuModelLabel] = type.accelerator;
  }
  if (type.neuron_cores > 0) {
    shape.resources["neuron_cores"] = type.neuron_cores;
    shape.resources[absl::StrCat("accelerator_type:", kNeuronModel)] = 1;
    shape.labels[kGpuModelLabel] = kNeuronModel;
  }
  return shape;
}

InstanceTypes::InstanceTypes() {
  for (const BuiltInType& type : kBuiltInTypes) {
    by_lower_name_[absl::AsciiStrToLower(type.name)] = {
        type.name,
        {type.cpus, type.ram_gib * 1024 * 1024 * 1024, type.gpus, type.accelerator, type.neuron_cores}};
  }
}

absl::Status InstanceTypes::AddCsv(const std::string& file, std::string bytes) {
  PGSIM_ASSIGN_OR_RETURN(const NamedInstanceTypes types, ParseInstanceCsv(file, std::move(bytes)));
  for (const auto& [name, type] : types) {
    Entry& entry = by_lower_name_[absl::AsciiStrToLower(name)];
    const double neuron_cores = entry.type.neuron_cores;  // A table has no column for them.
    entry = {name, type};
    entry.type.neuron_cores = neuron_cores;
  }
  return absl::OkStatus();
}

const InstanceType* InstanceTypes::Find(const std::string& name) const {
  const auto found = by_lower_name_.find(absl::AsciiStrToLower(name));
  return found == by_lower_name_.end() ? nullptr : &found->second.type;
}

absl::StatusOr<NodeShape> InstanceTypes::ShapeOf(const std::string& name) const {
  if (const InstanceType* type = Find(name)) return AdvertisedShape(*type);
  std::vector<std::string> names;
  for (const auto& [lower, entry] : by_lower_name_) names.push_back(entry.name);
  return absl::InvalidArgumentError(absl::StrCat("unknown instance type ", Quoted(name),
                                                 " (--instance-types FILE adds types)",
                                                 DidYouMean(name, names)));
}

}  // namespace pgsim::sim
