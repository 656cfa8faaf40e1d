// TransferQueue, which verl starts before its own groups.
#pragma once

#include <string>
#include <vector>

#include "sim/scenario/frameworks/dotted_settings.h"
#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

inline constexpr const char* kStorageUnits = "transfer_queue.backend.SimpleStorage.num_data_storage_units";
inline constexpr const char* kStorageResource = "transfer_queue.backend.SimpleStorage.required_node_resource";

struct TransferQueue {
  int units = 0;
  bool has_group = false;         // Otherwise each unit is tied to a node.
  std::string required_resource;  // Of the nodes that units are tied to.
};

FieldTable TransferQueueSettings();
// `usual_version` stands in for the setting.
TransferQueue ReadTransferQueue(const DottedSettings& settings, const char* usual_version);
void AddTransferQueue(const Recipe& recipe, const TransferQueue& queue, std::vector<Step>& steps);

}  // namespace pgsim::sim
