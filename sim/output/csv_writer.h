#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pgsim::sim {

// Writes comma-separated UTF-8, one row a line, that is safe to open in a spreadsheet.
class CsvWriter {
 public:
  // Text that a spreadsheet would run as a formula gets a leading apostrophe.
  CsvWriter& Text(std::string_view text);
  CsvWriter& Integer(int64_t number) { return Cell(std::to_string(number)); }
  // The shortest decimal that reads back the same. No number, or no finite one, leaves the cell empty.
  CsvWriter& Number(std::optional<double> number);
  CsvWriter& EndRow();
  // A whole row of text, such as the headings.
  CsvWriter& Row(const std::vector<std::string>& texts);

  std::string Finish() && { return std::move(text_); }

 private:
  CsvWriter& Cell(std::string_view written);

  std::string text_;
  bool within_row_ = false;
};

}  // namespace pgsim::sim
