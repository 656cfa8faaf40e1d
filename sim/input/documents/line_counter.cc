#include "sim/input/documents/line_counter.h"

#include <algorithm>

#include "sim/base/characters.h"

namespace pgsim::sim {

void LineCounter::MoveTo(size_t offset) {
  offset = std::min(offset, text_.size());
  // Back to the offset, or if that crosses a line, to the start of its line.
  for (bool has_crossed = false; at_ > offset || (has_crossed && at_ > 0 && text_[at_ - 1] != '\n');) {
    const char c = text_[--at_];
    has_crossed = has_crossed || c == '\n';
    line_ -= c == '\n' ? 1 : 0;
    column_ = has_crossed ? 1 : column_ - (ContinuesCharacter(c) ? 0 : 1);
  }
  for (; at_ < offset; ++at_) {
    const char c = text_[at_];
    line_ += c == '\n' ? 1 : 0;
    column_ = c == '\n' ? 1 : column_ + (ContinuesCharacter(c) ? 0 : 1);
  }
}

}  // namespace pgsim::sim
