// How an accelerator manager reads and writes a process's environment.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/ray/devices/vendors.h"

namespace pgsim::sim {

// A variable that is absent is unset, which is not the same as empty.
using Environment = std::map<std::string, std::string>;

// Physical ids, which are text: `6`, or a UUID.
using DeviceIds = std::vector<std::string>;

// Why Ray would not start with this environment; empty if it would.
std::string EnvironmentFault(const Vendor& manager, const Environment& environment);

const char* VariableIn(const Vendor& manager, const Environment& environment);

// Unset where the process sees every device.
std::optional<DeviceIds> ListedIds(const Vendor& manager, const Environment& environment);

void WriteList(const Vendor& manager, const DeviceIds& ids, Environment& environment);

// What Ray does for a worker that holds `ids` of its node's `total`. Returns whether it wrote the list.
bool AssignDevices(const Vendor& manager, const DeviceIds& ids, size_t total, const Release& release,
                   Environment& environment);

std::optional<int> IndexOf(const std::string& id);
// The driver takes ` 1` and `01` for device 1, although Ray tells them apart.
std::string PlainId(const std::string& id);
// Indexes in ascending order, and then other ids as text.
bool PrecedesAsNumber(const std::string& a, const std::string& b);

}  // namespace pgsim::sim
