// YAML before and after the parser: what yaml-cpp would misread, and its errors in a user's terms.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sim/base/source_location.h"
#include "sim/input/documents/line_counter.h"

namespace pgsim::sim {

class YamlText {
 public:
  // `text` outlives this, has plain line feeds, and starts on line `first_line` of the file.
  YamlText(std::string file, std::string_view text, int first_line);

  const std::string& file() const { return file_; }
  // What to give the parser, after Prepare. It cannot see the braces of `${NAME}` and `{{ name }}`.
  const std::string& prepared() const { return prepared_; }
  // A scalar from the parser, as it was written.
  static std::string WithBraces(std::string scalar);

  // Refuses what the parser would take without complaint, or only after filling memory.
  absl::Status Prepare();

  // The offsets of `prepared()` are those of the text.
  LineCounter& position() { return position_; }
  SourceLocation PlaceAt(size_t offset);

  // Whether a colon and then a space, or an entry's end, stand between these offsets.
  bool HasColon(size_t from, size_t to) const;

  absl::Status SyntaxError(size_t offset, std::string cause);

 private:
  absl::Status CheckFlowDepth();
  std::string_view LineAround(size_t offset) const;

  std::string file_;
  std::string prepared_;
  size_t size_;  // Without the document marker that ends `prepared_`.
  LineCounter position_;
};

}  // namespace pgsim::sim
