#pragma once

#include <cstddef>
#include <string_view>

namespace pgsim::sim {

// Turns offsets in a text into lines and columns. It is quick when each offset is near the last.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text, int first_line = 1) : text_(text), line_(first_line) {}

  // An offset beyond the text means its end.
  void MoveTo(size_t offset);
  int line() const { return line_; }
  // In characters, from 1.
  int column() const { return column_; }

 private:
  std::string_view text_;
  size_t at_ = 0;
  int line_;
  int column_ = 1;
};

}  // namespace pgsim::sim
