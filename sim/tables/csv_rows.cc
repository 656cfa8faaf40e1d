#include "sim/tables/csv_rows.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/place.h"
#include "sim/base/status.h"

namespace pgsim::sim {
namespace {

// As many as a spreadsheet has.
constexpr size_t kMaxCsvColumns = 16'384;

class CellReader {
 public:
  CellReader(const std::string& file, std::string_view text, char separator)
      : file_(file), text_(text), separator_(separator) {}

  bool is_done() const { return at_ >= text_.size(); }
  bool is_at_line_start() const { return at_ == line_start_; }

  absl::StatusOr<CsvCell> Next() {
    CsvCell cell{.line = line_, .column = static_cast<int>(at_ - line_start_) + 1};
    const auto fault = [&](const char* cause) { return Place{file_, cell.line, cell.column}.Error(cause); };
    SkipSpaces();
    // A quote within a plain cell is text, as in `19" rack`.
    if (Peek() == '"') {
      if (!ReadQuoted(cell.text)) return fault("a quote is never closed");
      SkipSpaces();
      if (!IsAtCellEnd())
        return fault("a quote is never closed, or text follows it; write one within quotes twice");
    }
    while (!IsAtCellEnd()) cell.text += Take();
    Take();
    absl::StripAsciiWhitespace(&cell.text);
    return cell;
  }

 private:
  char Peek() const { return is_done() ? '\n' : text_[at_]; }
  bool IsAtCellEnd() const { return Peek() == separator_ || Peek() == '\n'; }

  char Take() {
    const char c = Peek();
    ++at_;
    if (c == '\n') {
      ++line_;
      line_start_ = at_;
    }
    return c;
  }

  void SkipSpaces() {
    while (!IsAtCellEnd() && absl::ascii_isblank(Peek())) Take();
  }

  bool ReadQuoted(std::string& content) {
    Take();
    while (!is_done()) {
      const char c = Take();
      if (c == '"' && Peek() != '"') return true;
      content += c == '"' ? Take() : c;
    }
    return false;
  }

  const std::string& file_;
  std::string_view text_;
  char separator_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  int line_ = 1;
};

}  // namespace

absl::Status ForEachCsvRow(const std::string& file, std::string_view text, char separator,
                           absl::FunctionRef<bool(const CsvRow&)> visit) {
  CellReader reader(file, text, separator);
  CsvRow row;
  while (!reader.is_done()) {
    row.clear();
    do {
      PGSIM_ASSIGN_OR_RETURN(CsvCell cell, reader.Next());
      if (row.size() == kMaxCsvColumns)
        return Place{file, cell.line, cell.column}.Error(
            absl::StrCat("more than ", kMaxCsvColumns, " columns"));
      row.push_back(std::move(cell));
    } while (!reader.is_at_line_start());
    const bool is_empty =
        std::all_of(row.begin(), row.end(), [](const CsvCell& cell) { return cell.text.empty(); });
    if (!is_empty && !row.front().text.starts_with('#') && !visit(row)) break;
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
