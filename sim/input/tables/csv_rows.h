// Splits text into rows of cells, with Boost.Spirit. Boost.Tokenizer drops doubled quotes, and conda-forge
// lacks libcsv.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace pgsim::sim {

struct CsvCell {
  std::string text;  // Without its quotes and the spaces around it.
  int line = 0;
  int column = 0;
};

using CsvRow = std::vector<CsvCell>;

// Calls `visit` for each row until it returns false. Leaves out empty rows and those that start with `#`.
// Lines end in a line feed.
absl::Status ForEachCsvRow(const std::string& file, std::string_view text, char separator,
                           absl::FunctionRef<bool(const CsvRow&)> visit);

}  // namespace pgsim::sim
