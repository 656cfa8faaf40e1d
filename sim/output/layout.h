// Plain-text building blocks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/characters.h"

namespace pgsim::sim {

struct Style {
  bool colour = false;
  bool full = false;   // Every row, however many.
  bool brief = false;  // One of many results: details only where it did not pass.

  size_t most_rows() const { return full ? SIZE_MAX : 32; }
  // Green, red or yellow, by what the verdict means.
  std::string Verdict(const std::string& word) const;
  std::string Bold(const std::string& text) const { return Paint("1", text); }
  std::string Dim(const std::string& text) const { return Paint("2", text); }

 private:
  std::string Paint(const char* code, const std::string& text) const;
};

// In characters, leaving out colour codes.
size_t WidthOf(const std::string& text);
// Two spaces part the columns. One of width 0 is left out.
std::string PaddedRow(const std::vector<std::string>& cells, const std::vector<size_t>& widths);

// Columns that have no content are left out.
class Table {
 public:
  // An empty heading list prints no heading row.
  Table(const Style& style, std::vector<std::string> headings)
      : style_(style), headings_(std::move(headings)) {}

  bool is_full() const { return rows_.size() >= style_.most_rows(); }
  void Add(std::vector<std::string> cells);
  // Counts things that were not worth turning into rows.
  void Skip(int64_t count) { skipped_ += count; }
  std::string Render(int indent = 2) const;

 private:
  const Style& style_;
  std::vector<std::string> headings_;
  std::vector<std::vector<std::string>> rows_;
  int64_t skipped_ = 0;
};

// Whole lines after an empty one; nothing for no lines.
inline std::string Paragraph(const std::string& lines) { return lines.empty() ? lines : "\n" + lines; }

// As a POSIX shell needs it.
std::string ShellQuoted(const std::string& word);

}  // namespace pgsim::sim
