// Reads a table as people save it: with any common separator and line ending, perhaps a title above the
// header, empty rows, and columns in any order and letter case.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "sim/base/source_location.h"
#include "sim/input/tables/csv_rows.h"

namespace pgsim::sim {

inline constexpr int64_t kMaxTableRows = 2'000'000;

struct CsvColumn {
  std::string name;
  bool is_required = true;
  // Other titles for it. Titles are compared by their letters and digits alone.
  std::vector<std::string> aliases = {};
};

struct TableLayout;

// Columns are addressed by the names that the reader was given.
class TableRow {
 public:
  TableRow(const TableLayout& layout, const CsvRow& cells) : layout_(layout), cells_(cells) {}

  // Whether the table has the column.
  bool Has(std::string_view column) const;
  // Empty if the table or the row lacks the cell.
  const std::string& Text(std::string_view column) const;
  // Whether the cell is empty, or says so with a word such as `n/a`.
  bool IsBlank(std::string_view column) const;
  // A finite number, which may have a decimal comma and a unit such as `GiB`.
  absl::StatusOr<double> Quantity(std::string_view column) const;
  // The same without a unit, from `least` to `most`.
  absl::StatusOr<double> Number(std::string_view column, double least, double most) const;
  absl::StatusOr<int64_t> Whole(std::string_view column, int64_t least, int64_t most) const;

  SourceLocation PlaceOf(std::string_view column) const;
  absl::Status Fault(std::string_view column, const std::string& cause) const {
    return PlaceOf(column).Error(cause);
  }

 private:
  const CsvCell* Find(std::string_view column) const;
  absl::StatusOr<double> Parse(std::string_view column, bool may_have_unit, bool points_may_group) const;
  absl::Status CheckRange(std::string_view column, double number, double least, double most) const;

  const TableLayout& layout_;
  const CsvRow& cells_;
};

// `bytes` are those of the file. Calls `read` for each row below the header, of which there must be one, and
// stops at the first error. Columns other than `columns` are ignored.
absl::Status ReadTable(const std::string& file, std::string bytes, std::span<const CsvColumn> columns,
                       absl::FunctionRef<absl::Status(const TableRow&)> read);

}  // namespace pgsim::sim
