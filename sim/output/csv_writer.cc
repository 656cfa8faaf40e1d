#include "sim/output/csv_writer.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

// Some spreadsheets drop leading blanks before they look.
bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

// Semicolons separate cells in some locales, and readers trim bare blanks.
bool NeedsQuotes(std::string_view text) {
  return text.find_first_of(",;\"\n") != std::string_view::npos || text.starts_with(' ') ||
         text.ends_with(' ');
}

}  // namespace

CsvWriter& CsvWriter::Cell(std::string_view written) {
  if (std::exchange(within_row_, true)) text_ += ',';
  text_ += written;
  return *this;
}

CsvWriter& CsvWriter::Text(std::string_view text) {
  const std::string cell = absl::StrCat(LooksLikeFormula(text) ? "'" : "", PrintableLines(text, false));
  return Cell(NeedsQuotes(cell) ? absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"")
                                : cell);
}

CsvWriter& CsvWriter::Number(std::optional<double> number) {
  return Cell(number && std::isfinite(*number) ? Decimal(*number) : "");
}

CsvWriter& CsvWriter::EndRow() {
  text_ += '\n';
  within_row_ = false;
  return *this;
}

CsvWriter& CsvWriter::Row(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) Text(text);
  return EndRow();
}

}  // namespace pgsim::sim
