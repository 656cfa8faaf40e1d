#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "sim/ray/cluster/labels.h"
#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

// What Ray calls every Trainium and Inferentia chip.
inline constexpr const char* kNeuronModel = "aws-neuron-core";

// A machine as its cloud describes it.
struct InstanceType {
  double cpus = 0;
  double ram_bytes = 0;
  double gpus = 0;
  std::string accelerator;  // As Ray names it, such as A10G; may be empty.
  double neuron_cores = 0;
};

struct NodeShape {
  Quantities resources;
  Labels labels;
};

// The `memory` that Ray advertises if it finds so many bytes free: those less the object store.
double AdvertisedMemory(double free_bytes);

// What Ray advertises on an idle machine of this type, whose system keeps some of the RAM.
NodeShape AdvertisedShape(const InstanceType& type);

class InstanceTypes {
 public:
  // Starts with the built-in types.
  InstanceTypes();

  // Adds or replaces types, from a table with the columns name, vcpu, ram_gib, gpu_count and
  // accelerator_type.
  absl::Status AddCsv(const std::string& file, std::string bytes);

  // Null if the name is unknown. Letter case does not matter.
  const InstanceType* Find(const std::string& name) const;
  // The error has no place; it suggests a near name.
  absl::StatusOr<NodeShape> ShapeOf(const std::string& name) const;

 private:
  struct Entry {
    std::string name;
    InstanceType type;
  };

  std::map<std::string, Entry> by_lower_name_;
};

}  // namespace pgsim::sim
