#include "sim/input/clusters/list_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "sim/base/source_location.h"
#include "sim/base/status.h"

namespace pgsim::sim {
namespace {

struct TableColumn {
  std::string key;
  size_t start = 0;
};

bool IsTableHeader(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return (absl::StartsWith(line, "NODE_ID  ") || absl::StartsWith(line, "PLACEMENT_GROUP_ID  ")) &&
         absl::StrContains(line, " STATE");
}

std::vector<TableColumn> ColumnsOf(absl::string_view header) {
  std::vector<TableColumn> columns;
  for (const absl::string_view title : absl::StrSplit(header, ' ', absl::SkipWhitespace())) {
    columns.push_back({absl::AsciiStrToLower(absl::StripAsciiWhitespace(title)),
                       static_cast<size_t>(title.data() - header.data())});
  }
  return columns;
}

Value TextCell(absl::string_view text, const SourceLocation& location) {
  if (text.size() >= 2 && text.front() == '\'' && text.back() == '\'') text = text.substr(1, text.size() - 2);
  return {.kind = Value::Kind::kText,
          .text = std::string(text),
          .line = location.line,
          .column = location.column};
}

// A map takes one line of its cell for each entry.
absl::Status AddToCell(const TableColumn& column, absl::string_view text, const SourceLocation& location,
                       Value& cell) {
  if (text.empty() || text == "{}") return absl::OkStatus();
  if (column.key != "resources_total" && column.key != "labels") {
    if (cell.kind == Value::Kind::kNull) cell = TextCell(text, location);
    return absl::OkStatus();
  }
  const size_t colon = text.find(": ");
  if (colon == text.npos) {
    return location.Error(
        "expected `name: value` in this column; if the lines were wrapped, use --format json");
  }
  if (cell.kind == Value::Kind::kNull)
    cell = {.kind = Value::Kind::kMap, .line = location.line, .column = location.column};
  cell.keys.push_back({TextCell(text.substr(0, colon), location).text, location.line, location.column});
  cell.items.push_back(TextCell(text.substr(colon + 2), location));
  return absl::OkStatus();
}

absl::Status AddTableLine(const std::vector<TableColumn>& columns, absl::string_view line,
                          SourceLocation location, Value& row) {
  for (size_t index = 0; index < columns.size() && columns[index].start < line.size(); ++index) {
    const size_t start = columns[index].start;
    const size_t end = index + 1 < columns.size() ? columns[index + 1].start : line.size();
    location.column = static_cast<int>(start) + 1;
    if (start > 0 && line[start - 1] != ' ') {
      return location.Error("this line does not keep to the table's columns; use --format json");
    }
    PGSIM_RETURN_IF_ERROR(AddToCell(columns[index],
                                    absl::StripAsciiWhitespace(line.substr(start, end - start)), location,
                                    row.items[index]));
  }
  return absl::OkStatus();
}

}  // namespace

bool IsListTable(const std::string& text) {
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  return std::any_of(lines.begin(), lines.end(), IsTableHeader);
}

absl::StatusOr<Value> ParseListTable(const std::string& file, const std::string& text) {
  Value rows{.kind = Value::Kind::kList, .line = 1, .column = 1};
  std::vector<TableColumn> columns;
  SourceLocation location{file, 0, 1};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++location.line;
    if (columns.empty()) {
      if (IsTableHeader(line)) columns = ColumnsOf(line);
      continue;
    }
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    const absl::string_view number = absl::StripAsciiWhitespace(line.substr(0, columns.front().start));
    if (!std::all_of(number.begin(), number.end(), absl::ascii_isdigit) ||
        (number.empty() && rows.items.empty())) {
      return location.Error(
          "expected a numbered row of the table; if the lines were wrapped, use --format json");
    }
    if (!number.empty()) {
      Value& row =
          rows.items.emplace_back(Value{.kind = Value::Kind::kMap, .line = location.line, .column = 1});
      for (const TableColumn& column : columns) row.keys.push_back({column.key, location.line, 1});
      row.items.resize(columns.size());
    }
    PGSIM_RETURN_IF_ERROR(AddTableLine(columns, line, location, rows.items.back()));
  }
  return rows;
}

}  // namespace pgsim::sim
