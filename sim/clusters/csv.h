#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pgsim::sim {

struct CsvCell {
  std::string text;  // Without its quotes and the spaces around it.
  int line = 0;
  int column = 0;
};

using CsvRow = std::vector<CsvCell>;

// Leaves out empty rows and those that start with `#`.
absl::StatusOr<std::vector<CsvRow>> ParseCsv(const std::string& file, const std::string& text,
                                             char separator);

}  // namespace pgsim::sim
