#include "sim/input/tables/csv_rows.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/source_location.h"
#include "sim/input/documents/line_counter.h"

namespace pgsim::sim {
namespace {

// As many as a spreadsheet has.
constexpr size_t kMaxCsvColumns = 16'384;

// RFC 4180, but blanks may surround the quotes, and a quote within a plain cell is text, as in `19" rack`.
auto CellGrammar(char separator) {
  namespace x3 = boost::spirit::x3;
  const auto end = x3::lit(separator) | '\n' | x3::eoi;
  const auto blanks = *((x3::lit(' ') | '\t') - separator);
  const auto quoted = '"' >> *(x3::lit("\"\"") | ~x3::char_('"')) >> '"' >> blanks >> &end;
  const auto plain = !x3::lit('"') >> *(x3::char_ - end);
  return blanks >> (quoted | plain);
}

std::string CellText(absl::string_view written) {
  written = absl::StripAsciiWhitespace(written);
  if (written.size() < 2 || written.front() != '"' || written.back() != '"') return std::string(written);
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(written.substr(1, written.size() - 2)),
                             {{"\"\"", "\""}});
}

}  // namespace

absl::Status ForEachCsvRow(const std::string& file, std::string_view text, char separator,
                           absl::FunctionRef<bool(const CsvRow&)> visit) {
  const auto grammar = CellGrammar(separator);
  const char* const end = text.data() + text.size();
  LineCounter position(text);
  CsvRow row;
  for (size_t at = 0; at <= text.size(); ++at) {
    position.MoveTo(at);
    const auto fault = [&](const std::string& cause) {
      return SourceLocation{file, position.line(), position.column()}.Error(cause);
    };
    const char* next = text.data() + at;
    if (!boost::spirit::x3::parse(next, end, grammar))
      return fault("a quote is never closed, or text follows it; write one within quotes twice");
    if (row.size() == kMaxCsvColumns) return fault(absl::StrCat("more than ", kMaxCsvColumns, " columns"));
    const size_t size = next - text.data() - at;
    row.push_back({CellText({text.data() + at, size}), position.line(), position.column()});
    at += size;
    if (next != end && *next == separator) continue;
    const bool is_empty = std::ranges::all_of(row, [](const CsvCell& cell) { return cell.text.empty(); });
    if (!is_empty && !row.front().text.starts_with('#') && !visit(row)) break;
    row.clear();
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
