#include "sim/input/tables/table_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sim/base/quantity.h"
#include "sim/base/status.h"
#include "sim/base/words.h"
#include "sim/input/documents/text_file.h"

namespace pgsim::sim {

struct TableLayout {
  const std::string& file;
  std::span<const CsvColumn> columns;
  char separator = ',';
  CsvRow header;
  std::vector<size_t> positions;  // For each column; kAbsent if the table lacks it.
};

namespace {

constexpr size_t kAbsent = SIZE_MAX;
constexpr int kMostRowsAboveHeader = 1000;

std::string TitleKey(const std::string& title) {
  std::string key = absl::AsciiStrToLower(title);
  std::erase_if(key, [](char c) { return !absl::ascii_isalnum(c); });
  return key;
}

// Which column each title stands for.
class Titles {
 public:
  explicit Titles(std::span<const CsvColumn> columns) {
    for (size_t column = 0; column < columns.size(); ++column) {
      keys_.emplace_back(TitleKey(columns[column].name), column);
      for (const std::string& alias : columns[column].aliases) keys_.emplace_back(TitleKey(alias), column);
    }
  }

  size_t ColumnOf(const CsvCell& cell) const {
    if (cell.text.empty() || absl::ascii_isdigit(cell.text.front())) return kAbsent;
    const std::string key = TitleKey(cell.text);
    const auto found =
        std::find_if(keys_.begin(), keys_.end(), [&](const auto& one) { return one.first == key; });
    return found == keys_.end() ? kAbsent : found->second;
  }

  // A row of data may well say `gpu` twice, but then it has numbers too.
  bool IsHeader(const CsvRow& row, bool is_below_header = false) const {
    const auto is_number = [](const CsvCell& cell) { return absl::ascii_isdigit(cell.text[0]); };
    if (is_below_header && std::any_of(row.begin(), row.end(), is_number)) return false;
    return std::count_if(row.begin(), row.end(),
                         [&](const CsvCell& cell) { return ColumnOf(cell) != kAbsent; }) >= 2;
  }

  absl::StatusOr<std::vector<size_t>> Positions(const TableLayout& layout, const CsvRow& header) const {
    std::vector<size_t> positions(layout.columns.size(), kAbsent);
    for (size_t position = 0; position < header.size(); ++position) {
      const CsvCell& cell = header[position];
      const size_t column = ColumnOf(cell);
      if (column != kAbsent && std::exchange(positions[column], position) != kAbsent)
        return SourceLocation{layout.file, cell.line, cell.column}.Error("a second column for " +
                                                                         layout.columns[column].name);
    }
    return positions;
  }

 private:
  std::vector<std::pair<std::string, size_t>> keys_;
};

absl::Status FindHeader(const std::string& text, const Titles& titles, TableLayout& layout) {
  absl::Status fault;
  for (const char separator : {',', ';', '\t', '|'}) {
    int rows = 0;
    layout.separator = separator;
    const absl::Status status = ForEachCsvRow(layout.file, text, separator, [&](const CsvRow& row) {
      if (titles.IsHeader(row)) layout.header = row;
      return layout.header.empty() && ++rows <= kMostRowsAboveHeader;
    });
    if (!layout.header.empty()) return absl::OkStatus();
    if (separator == ',') fault = status;
  }
  std::vector<std::string> names;
  for (const CsvColumn& column : layout.columns) names.push_back(column.name);
  const std::string expected = "expected a header such as " + absl::StrJoin(names, ",");
  return fault.ok() ? SourceLocation{layout.file, 1, 1}.Error(expected)
                    : absl::InvalidArgumentError(absl::StrCat(fault.message(), "; ", expected));
}

size_t DigitsAfter(const std::string& text, size_t mark) {
  return std::min(text.find_first_not_of("0123456789", mark + 1), text.size()) - mark - 1;
}

// Whether one slip of the finger turns a long title into the other.
bool IsSlipOf(const std::string& a, const std::string& b) { return a.size() >= 6 && EditDistance(a, b) == 1; }

absl::Status CheckColumns(const Titles& titles, const TableLayout& layout) {
  std::vector<std::string> unknown;
  for (const CsvCell& cell : layout.header) {
    if (titles.ColumnOf(cell) == kAbsent) unknown.push_back(cell.text);
  }
  for (size_t index = 0; index < layout.columns.size(); ++index) {
    const CsvColumn& column = layout.columns[index];
    if (layout.positions[index] != kAbsent) continue;
    std::vector<std::string> near = Similar(column.name, unknown);
    if (!column.is_required) {
      std::erase_if(
          near, [&](const std::string& title) { return !IsSlipOf(TitleKey(column.name), TitleKey(title)); });
      if (near.empty()) continue;
    }
    return SourceLocation{layout.file, layout.header.front().line, 1}.Error(
        absl::StrCat("the column ", column.name, " is missing",
                     near.empty() ? "" : "; if " + Quoted(near.front()) + " holds it, change that title"));
  }
  return absl::OkStatus();
}

// `1 048 576` as `1048576`.
std::string WithoutGroupingSpaces(const std::string& text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool groups =
        text[at] == ' ' && at > 0 && absl::ascii_isdigit(text[at - 1]) && DigitsAfter(text, at) == 3;
    if (!groups) plain += text[at];
  }
  return plain;
}

absl::Status CheckCells(const TableLayout& layout, const CsvRow& row) {
  for (size_t column = 0; column < layout.columns.size(); ++column) {
    const size_t position = layout.positions[column];
    if (position < row.size() && !IsUtf8(row[position].text))
      return TableRow(layout, row).Fault(layout.columns[column].name, kNotUtf8);
  }
  for (size_t position = layout.header.size(); position < row.size(); ++position) {
    if (row[position].text.empty()) continue;
    return SourceLocation{layout.file, row[position].line, row[position].column}.Error(
        "this row has more cells than the header");
  }
  return absl::OkStatus();
}

}  // namespace

const CsvCell* TableRow::Find(std::string_view column) const {
  for (size_t index = 0; index < layout_.columns.size(); ++index) {
    if (layout_.columns[index].name == column && layout_.positions[index] < cells_.size())
      return &cells_[layout_.positions[index]];
  }
  return nullptr;
}

bool TableRow::Has(std::string_view column) const {
  return TableRow(layout_, layout_.header).Find(column) != nullptr;
}

const std::string& TableRow::Text(std::string_view column) const {
  static const std::string empty;
  const CsvCell* cell = Find(column);
  return cell == nullptr ? empty : cell->text;
}

bool TableRow::IsBlank(std::string_view column) const {
  const std::string text = absl::AsciiStrToLower(Text(column));
  return text.empty() || text == "-" || text == "n/a" || text == "#n/a" || text == "na" || text == "nan" ||
         text == "none" || text == "null";
}

SourceLocation TableRow::PlaceOf(std::string_view column) const {
  const CsvCell* cell = Find(column);
  if (cell == nullptr) cell = &cells_.back();
  return {layout_.file, cell->line, cell->column, std::string(column)};
}

absl::StatusOr<double> TableRow::Parse(std::string_view column, bool may_have_unit,
                                       bool points_may_group) const {
  std::string text = WithoutGroupingSpaces(Text(column));
  if (text.empty()) return Fault(column, "a number is missing");
  if (!may_have_unit && (text == "-" || text.find_first_not_of("0123456789+-.,eE") != text.npos))
    return Fault(column, "expected a plain number, found " + Quoted(text));
  const size_t mark = text.find_first_of(points_may_group ? ",." : ",");
  if (mark != text.npos) {
    if (DigitsAfter(text, mark) == 3 && !text.starts_with('0'))
      return Fault(column,
                   Quoted(text) + " is ambiguous; leave out a thousands mark, or add a 0 to the decimals");
    text[mark] = '.';
  }
  const absl::StatusOr<double> number = ParseQuantity(text);
  if (!number.ok()) return Fault(column, MessageOf(number.status()));
  return *number;
}

// Where semicolons separate cells, commas are decimal marks, and then points may group thousands.
absl::StatusOr<double> TableRow::Quantity(std::string_view column) const {
  return Parse(column, true, layout_.separator == ';');
}

absl::Status TableRow::CheckRange(std::string_view column, double number, double least, double most) const {
  if (number >= least && number <= most) return absl::OkStatus();
  return Fault(column, absl::StrCat(Quoted(Text(column)), " is out of range: ", Decimal(least), " to ",
                                    Decimal(most)));
}

absl::StatusOr<double> TableRow::Number(std::string_view column, double least, double most) const {
  PGSIM_ASSIGN_OR_RETURN(const double number, Parse(column, false, layout_.separator == ';'));
  PGSIM_RETURN_IF_ERROR(CheckRange(column, number, least, most));
  return number;
}

// A whole number has no use for decimals, so only commas between cells rule out that `64.000` is thousands.
absl::StatusOr<int64_t> TableRow::Whole(std::string_view column, int64_t least, int64_t most) const {
  PGSIM_ASSIGN_OR_RETURN(const double number, Parse(column, false, layout_.separator != ','));
  PGSIM_RETURN_IF_ERROR(CheckRange(column, number, static_cast<double>(least), static_cast<double>(most)));
  if (number != std::floor(number))
    return Fault(column, "expected a whole number, found " + Quoted(Text(column)));
  return static_cast<int64_t>(number);
}

absl::Status ReadTable(const std::string& file, std::string bytes, std::span<const CsvColumn> columns,
                       absl::FunctionRef<absl::Status(const TableRow&)> read) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0") ||
      bytes.starts_with("\x1f\x8b"))
    return SourceLocation{file}.Error("this is a workbook or an archive; save it as CSV");
  PGSIM_ASSIGN_OR_RETURN(std::string text, DecodeText(file, std::move(bytes)));
  absl::StrReplaceAll({{"\xc2\xa0", " "}}, &text);
  const Titles titles(columns);
  TableLayout layout{file, columns};
  PGSIM_RETURN_IF_ERROR(FindHeader(text, titles, layout));
  PGSIM_ASSIGN_OR_RETURN(layout.positions, titles.Positions(layout, layout.header));
  PGSIM_RETURN_IF_ERROR(CheckColumns(titles, layout));

  const int header_line = layout.header.front().line;
  int64_t rows = 0;
  const auto take = [&](const CsvRow& row) -> absl::Status {
    const SourceLocation start{file, row.front().line, 1};
    if (start.line <= header_line || row.front().text == "```") return absl::OkStatus();
    // Files that were joined repeat their header.
    if (titles.IsHeader(row, true)) {
      PGSIM_ASSIGN_OR_RETURN(const std::vector<size_t> positions, titles.Positions(layout, row));
      if (positions == layout.positions) return absl::OkStatus();
      return start.Error(absl::StrCat("a second header, with other columns than on line ", header_line));
    }
    if (++rows > kMaxTableRows)
      return start.Error(absl::StrCat("more than the limit of ", kMaxTableRows, " rows"));
    PGSIM_RETURN_IF_ERROR(CheckCells(layout, row));
    return read(TableRow(layout, row));
  };
  absl::Status fault;
  PGSIM_RETURN_IF_ERROR(ForEachCsvRow(file, text, layout.separator, [&](const CsvRow& row) {
    fault = take(row);
    return fault.ok();
  }));
  if (fault.ok() && rows == 0)
    return SourceLocation{file, header_line, 1}.Error("there are no rows below the header");
  return fault;
}

}  // namespace pgsim::sim
