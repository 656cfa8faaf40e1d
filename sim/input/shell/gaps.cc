#include "sim/input/shell/gaps.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace pgsim::sim {
namespace {

constexpr char kOpensUnknown = kGapBytes[0];
constexpr char kOpensUnset = kGapBytes[1];
constexpr char kClosesGap = kGapBytes[2];

// Replaces each mark by what `of_mark` makes of it, and keeps the rest if `keeps_text`.
template <typename Replace>
std::string ReplaceGaps(std::string_view text, bool keeps_text, const Replace& of_mark) {
  std::string result;
  while (!text.empty()) {
    const size_t start = std::min(text.find_first_of(kGapBytes.substr(0, 2)), text.size());
    if (keeps_text) result += text.substr(0, start);
    text.remove_prefix(start);
    if (text.empty()) break;
    const std::string_view mark = text.substr(0, std::min(text.find(kClosesGap), text.size() - 1) + 1);
    result += of_mark(mark);
    text.remove_prefix(mark.size());
  }
  return result;
}

}  // namespace

std::string Gaps::Mark(char opener, const std::string& cause) {
  const auto index = std::ranges::find(causes_, cause) - causes_.begin();
  if (index == std::ssize(causes_)) causes_.push_back(cause);
  return opener + std::to_string(index) + kClosesGap;
}

std::string Gaps::Unknown(const std::string& cause) { return Mark(kOpensUnknown, cause); }

std::string Gaps::Unset(const std::string& cause) { return Mark(kOpensUnset, cause); }

std::string Gaps::CauseIn(std::string_view text) const {
  const size_t start = text.find(HasUnknown(text) ? kOpensUnknown : kOpensUnset);
  if (start == text.npos) return "";
  const size_t index = std::strtoul(std::string(text.substr(start + 1, 20)).c_str(), nullptr, 10);
  return index < causes_.size() ? causes_[index] : "something that only a run could tell";
}

ScriptWord Gaps::Shown(std::string_view text, SourceLocation location) const {
  std::string shown =
      ReplaceGaps(text, true, [](std::string_view mark) { return HasUnknown(mark) ? "..." : ""; });
  const bool is_absent = shown.empty() && HasUnset(text);
  return {std::move(shown), CauseIn(text), is_absent, std::move(location)};
}

bool HasUnknown(std::string_view text) { return text.find(kOpensUnknown) != text.npos; }

bool HasUnset(std::string_view text) { return text.find(kOpensUnset) != text.npos; }

std::string WithoutGaps(std::string_view text) {
  return ReplaceGaps(text, true, [](std::string_view /*mark*/) { return ""; });
}

std::string GapsOf(std::string_view text) {
  return ReplaceGaps(text, false, [](std::string_view mark) { return mark; });
}

}  // namespace pgsim::sim
