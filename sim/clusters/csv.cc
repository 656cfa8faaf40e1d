#include "sim/clusters/csv.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "sim/base/place.h"

namespace pgsim::sim {

absl::StatusOr<std::vector<CsvRow>> ParseCsv(const std::string& file, const std::string& text,
                                             char separator) {
  const std::string plain =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}}) + "\n";
  std::vector<CsvRow> rows;
  CsvRow row;
  CsvCell cell{.line = 1, .column = 1};
  bool quoted = false;
  int line = 1;
  size_t line_start = 0;
  for (size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    if (c == '\n') {
      ++line;
      line_start = at + 1;
    }
    if (quoted && c == '"' && plain[at + 1] == '"') {
      cell.text += plain[++at];
    } else if (c == '"' && (quoted || absl::StripAsciiWhitespace(cell.text).empty())) {
      quoted = !quoted;
    } else if (quoted || (c != separator && c != '\n')) {
      cell.text += c;
    } else {
      absl::StripAsciiWhitespace(&cell.text);
      row.push_back(std::exchange(cell, {.line = line, .column = static_cast<int>(at + 2 - line_start)}));
      if (c != '\n') continue;
      const bool is_empty =
          std::all_of(row.begin(), row.end(), [](const CsvCell& one) { return one.text.empty(); });
      if (!is_empty && !row.front().text.starts_with('#')) rows.push_back(row);
      row.clear();
    }
  }
  if (quoted) return Place{file, cell.line, cell.column}.Error("a quote is never closed");
  return rows;
}

}  // namespace pgsim::sim
