#include "sim/output/layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace pgsim::sim {

size_t WidthOf(const std::string& text) {
  size_t width = 0;
  bool in_code = false;
  for (const char c : text) {
    in_code = in_code || c == '\x1b';
    if (!in_code && !ContinuesCharacter(c)) ++width;
    in_code = in_code && c != 'm';
  }
  return width;
}

std::string PaddedRow(const std::vector<std::string>& cells, const std::vector<size_t>& widths) {
  std::string text;
  for (size_t column = 0; column < std::min(widths.size(), cells.size()); ++column) {
    if (widths[column] == 0) continue;
    const size_t width = WidthOf(cells[column]);
    absl::StrAppend(&text, cells[column], std::string(std::max(widths[column], width) - width + 2, ' '));
  }
  absl::StripTrailingAsciiWhitespace(&text);
  return text;
}

std::string Style::Paint(const char* code, const std::string& text) const {
  return colour && !text.empty() ? absl::StrCat("\x1b[", code, "m", text, "\x1b[0m") : text;
}

std::string Style::Verdict(const std::string& word) const {
  if (word == "pass" || word == "passed" || word == "started" || word == "always" || word == "fits" ||
      word == "holds" || word == "found")
    return Paint("1;32", word);
  return Paint(word == "unknown" || word == "warning" ? "1;33" : "1;31", word);
}

void Table::Add(std::vector<std::string> cells) {
  if (is_full()) return Skip(1);
  rows_.push_back(std::move(cells));
}

std::string Table::Render(int indent) const {
  if (rows_.empty()) return "";
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], WidthOf(row[column]));
  }
  for (size_t column = 0; column < std::min(widths.size(), headings_.size()); ++column) {
    if (widths[column] > 0) widths[column] = std::max(widths[column], headings_[column].size());
  }
  const auto line = [&](const std::vector<std::string>& cells) {
    const std::string row = PaddedRow(cells, widths);
    return row.empty() ? row : std::string(indent, ' ') + row;
  };
  std::string text = headings_.empty() ? "" : style_.Dim(line(headings_)) + "\n";
  for (const std::vector<std::string>& row : rows_) absl::StrAppend(&text, line(row), "\n");
  if (skipped_ > 0)
    absl::StrAppend(&text, std::string(indent, ' '), "... and ", skipped_, " more; --full shows all\n");
  return text;
}

std::string ShellQuoted(const std::string& word) {
  const bool is_plain = !word.empty() && std::all_of(word.begin(), word.end(), [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_./=:,+").find(c) != std::string_view::npos;
  });
  if (is_plain) return word;
  if (Printable(word) == word) return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  // Bytes that a terminal must not see are spelled in octal, which every shell's printf reads.
  std::string format;
  for (const char c : word) {
    format += absl::ascii_isalnum(c) || c == '.' || c == '/'
                  ? std::string(1, c)
                  : absl::StrFormat("\\%03o", static_cast<unsigned char>(c));
  }
  return absl::StrCat("\"$(printf '", format, "')\"");
}

}  // namespace pgsim::sim
