// Traces and their nodes as CSV: the tables that `pack` reads, with columns for time and for gangs.
#pragma once

#include <string>
#include <vector>

#include "sim/lab/compare/trace.h"

namespace pgsim::sim {

inline constexpr double kThousandths = 1000;

// `bytes` are those of the file. What had to be assumed is added to `notes`.
absl::StatusOr<Trace> ReadTraceTable(const std::string& file, std::string bytes,
                                     std::vector<std::string>& notes);
absl::StatusOr<std::vector<NodeSpec>> ReadNodeTable(const std::string& file, std::string bytes);

}  // namespace pgsim::sim
