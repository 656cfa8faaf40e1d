#include "sim/input/documents/yaml_text.h"

#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/characters.h"
#include "sim/base/limits.h"

namespace pgsim::sim {
namespace {

// Stand-ins for a variable's braces while yaml-cpp reads. YAML forbids both characters.
constexpr char kHiddenOpen = '\x01';
constexpr char kHiddenClose = '\x02';
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

void HideVariableBraces(std::string& text) {
  for (size_t open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
    const size_t width = text[open + 1] == '{' ? 2 : 1;
    if (width == 1 && (open == 0 || text[open - 1] != '$')) continue;
    const size_t close = text.find_first_of("{}\n", open + width);
    if (close == text.npos || text.compare(close, width, "}}", width) != 0) continue;
    text.replace(open, width, width, kHiddenOpen);
    text.replace(close, width, width, kHiddenClose);
  }
}

}  // namespace

YamlText::YamlText(std::string file, std::string_view text, int first_line)
    : file_(std::move(file)), prepared_(text), size_(text.size()), position_(text, first_line) {
  // yaml-cpp lets a quote that is never closed swallow the rest of the text, but not a document marker.
  prepared_ += text.ends_with('\n') ? "---\n" : "\n---\n";
}

std::string YamlText::WithBraces(std::string scalar) {
  std::replace(scalar.begin(), scalar.end(), kHiddenOpen, '{');
  std::replace(scalar.begin(), scalar.end(), kHiddenClose, '}');
  return scalar;
}

absl::Status YamlText::Prepare() {
  bool in_indent = true;
  for (size_t at = 0; at < size_; ++at) {
    const char c = prepared_[at];
    if (static_cast<unsigned char>(c) <= 4)
      return PlaceAt(at).Error("not YAML: a control character; is this a text file?");
    if (in_indent && c != ' ' && std::string_view(prepared_).substr(at).starts_with(kNoBreakSpace))
      return PlaceAt(at).Error("not YAML: this line is indented with a no-break space; use plain spaces");
    in_indent = c == '\n' || (in_indent && c == ' ');
  }
  HideVariableBraces(prepared_);
  return CheckFlowDepth();
}

// The parser keeps every token until an open bracket is closed. Brackets in strings and comments count here
// too, so the bound is loose, and the exact one comes later.
absl::Status YamlText::CheckFlowDepth() {
  constexpr int kMostOpen = 100 * kMaxNesting;
  int open = 0;
  size_t too_deep = 0;
  for (size_t at = 0; at < size_ && open < kMostOpen; ++at) {
    const char c = prepared_[at];
    if (c == ']' || c == '}') open = std::max(open - 1, 0);
    if ((c == '[' || c == '{') && open++ == kMaxNesting) too_deep = at;
  }
  if (open < kMostOpen) return absl::OkStatus();
  return PlaceAt(too_deep).Error(absl::StrCat("nested deeper than the limit of ", kMaxNesting));
}

SourceLocation YamlText::PlaceAt(size_t offset) {
  position_.MoveTo(offset);
  return {file_, position_.line(), position_.column()};
}

bool YamlText::HasColon(size_t from, size_t to) const {
  for (size_t at = from; at <= to && at < size_; ++at) {
    const char next = prepared_[at + 1];
    const bool follows_quote = at > 0 && (prepared_[at - 1] == '"' || prepared_[at - 1] == '\'');
    if (prepared_[at] == ':' && (absl::ascii_isspace(next) || next == ',' || next == '}' || follows_quote))
      return true;
  }
  return false;
}

std::string_view YamlText::LineAround(size_t offset) const {
  const size_t start = offset == 0 ? 0 : prepared_.rfind('\n', offset - 1) + 1;
  return std::string_view(prepared_).substr(start, prepared_.find('\n', offset) - start);
}

absl::Status YamlText::SyntaxError(size_t offset, std::string cause) {
  namespace message = YAML::ErrorMsg;
  offset = std::min(offset, size_);
  // The parser notices this only on a later line.
  for (size_t start = 0; start < size_; start += LineAround(start).size() + 1) {
    const std::string_view line = LineAround(start);
    if (const size_t colon = line.find(":\xc2\xa0"); colon != line.npos && line.find('#') > colon)
      return PlaceAt(start + colon + 1).Error("not YAML: a no-break space follows the colon");
  }
  const std::string_view line = LineAround(offset);
  const char here = prepared_[offset];
  if (std::string_view("@%`").find(here) != line.npos) {
    cause = std::string("a value cannot start with ") + here + "; quote it, or fill in the placeholder";
  } else if (line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with('\t')) {
    cause = "indent with spaces, not tabs";
  } else if (cause == message::DOC_IN_SCALAR) {
    cause = "a quote above is never closed";
  } else if (cause == message::END_OF_MAP_FLOW || cause == message::END_OF_SEQ_FLOW) {
    cause = here == '[' ? "inside { } or [ ], a value that has a bracket needs quotes, as in \"w[0]\""
                        : "a comma, or the end of a { } or [ ], is missing here or above";
  } else if (cause == message::END_OF_MAP || cause == message::END_OF_SEQ || cause == message::MAP_VALUE) {
    cause += "; check the indentation and the quotes here and just above";
  }
  constexpr size_t kLongestCause = 200;
  return PlaceAt(offset).Error("not YAML: " + Shortened(ValidUtf8(cause), kLongestCause));
}

}  // namespace pgsim::sim
