// Hosts and their jobs, in words and as JSON.
#pragma once

#include <string>

#include "sim/output/json_writer.h"
#include "sim/output/layout.h"
#include "sim/scenario/interpreter/advance.h"

namespace pgsim::sim {

// For kHostDeed and kHostJobChanged.
std::string DescribeHostEvent(const World& world, const TraceEvent& traced);
// Whether a short account of the run needs it.
bool IsHostNews(const World& world, const TraceEvent& traced);

std::string HostJobTable(const World& world, const Style& style);
std::string HostTable(const World& world, const Style& style);

// The field `hosts`.
void WriteHosts(const World& world, JsonWriter& json);

}  // namespace pgsim::sim
